//! Reads one stack frame of Python, JavaScript, Rust, Go or Java, and tells whether it is a library's.

use super::Frame;
use crate::compress::doc::Doc;
use crate::compress::scan::{contains_any, digits, indent, is_number, starts_with_any};

const PYTHON_LIBRARIES: &[&str] =
    &["site-packages", "dist-packages", "/lib/python", "/lib64/python", "\\Lib\\", "<frozen "];
const JAVASCRIPT_LIBRARIES: &[&str] =
    &["node_modules", "(node:", " node:", "(<anonymous>)", "(native)", "async Promise.", "(internal/", "(ext:"];
const RUST_LIBRARIES: &[&str] = &["/rustc/", ".cargo/registry/", ".cargo\\registry\\", "/rustlib/src/"];
const RUST_RUNTIME: &[&str] =
    &["std::", "core::", "alloc::", "test::", "tokio::", "__", "_start", "rust_begin_unwind", "start_thread", "clone"];
const GO_STANDARD: &str = "archive bufio bytes compress container context crypto database encoding errors flag fmt hash \
    html internal io iter log maps math mime net os path reflect regexp runtime slices sort strconv strings sync syscall \
    testing text time unicode";
const JAVA_LIBRARIES: &[&str] = &[
    "java.",
    "javax.",
    "jakarta.",
    "jdk.",
    "sun.",
    "com.sun.",
    "kotlin.",
    "kotlinx.",
    "scala.",
    "android.",
    "junit.",
    "org.junit.",
    "org.testng.",
    "org.mockito.",
    "org.gradle.",
    "worker.org.gradle.",
    "org.apache.",
    "org.codehaus.",
    "org.springframework.",
    "org.hibernate.",
    "org.eclipse.",
    "io.netty.",
    "reactor.",
    "com.fasterxml.",
];

pub fn read(doc: &Doc, at: usize) -> Option<Frame> {
    let line = doc.open(at)?;
    let one_line = |is_library| Frame { lines: at..at + 1, is_library, innermost_last: false };
    python(doc, at, line)
        .or_else(|| rust(doc, at, line))
        .or_else(|| go(doc, at, line))
        .or_else(|| java(line).or_else(|| javascript(line)).map(one_line))
}

pub fn is_python_library(path: &str) -> bool {
    contains_any(path, PYTHON_LIBRARIES)
}

/// `File "a.py", line 3, in f` or `a.py:3: in f`, with the source that is indented below it.
fn python(doc: &Doc, at: usize, line: &str) -> Option<Frame> {
    let path = match line[indent(line)..].strip_prefix("File \"") {
        Some(rest) => rest.split_once("\", line ")?.0,
        None if indent(line) == 0 && !line.ends_with('.') => {
            let (place, function) = line.rsplit_once(' ')?;
            let (path, number) = place.strip_suffix(": in")?.rsplit_once(':')?;
            (is_number(number) && !function.is_empty()).then_some(path)?
        }
        None => return None,
    };
    let source =
        (at + 1..).take_while(|&below| doc.open(below).is_some_and(|text| indent(text) > indent(line))).count();
    Some(Frame { lines: at..at + 1 + source, is_library: is_python_library(path), innermost_last: true })
}

/// `3: core::result::unwrap_failed`, and perhaps `at PATH` below it.
fn rust(doc: &Doc, at: usize, line: &str) -> Option<Frame> {
    let symbol = digits(line.strip_prefix("  ")?.trim_start())?.1.strip_prefix(": ")?.trim_start();
    let symbol = symbol.strip_prefix("0x").and_then(|rest| rest.split_once(" - ")).map_or(symbol, |(_, symbol)| symbol);
    let place = doc.open(at + 1).filter(|next| indent(next) > 8).and_then(|next| next.trim_start().strip_prefix("at "));
    let is_library = match place {
        Some(place) => contains_any(place, RUST_LIBRARIES),
        None if symbol.contains(' ') && !symbol.starts_with('<') => return None,
        None => symbol == "<unknown>" || starts_with_any(symbol.trim_start_matches('<'), RUST_RUNTIME),
    };
    (place.is_some() || is_library || symbol.contains("::")).then_some(Frame {
        lines: at..at + 1 + usize::from(place.is_some()),
        is_library,
        innermost_last: false,
    })
}

/// A call, and below it a tab and `PATH.go:21 +0xa5`.
fn go(doc: &Doc, at: usize, line: &str) -> Option<Frame> {
    let path = doc.open(at + 1)?.strip_prefix('\t')?;
    let (path, _) = path.split_once(".go:").or_else(|| path.split_once(".s:"))?;
    if !line.ends_with(')') && !line.starts_with("created by ") {
        return None;
    }
    let is_standard = |(_, package): (&str, &str)| {
        package.split_once('/').is_some_and(|(root, _)| {
            GO_STANDARD.split(' ').any(|known| known == root)
                && (root == "runtime" || line.trim_start_matches("created by ").starts_with(root))
        })
    };
    let is_library =
        contains_any(path, &["/pkg/mod/", "/vendor/"]) || path.rsplit_once("/src/").is_some_and(is_standard);
    Some(Frame { lines: at..at + 2, is_library, innermost_last: false })
}

/// `at org.example.Main.parse(Main.java:13)`
fn java(line: &str) -> Option<bool> {
    let (method, place) = line[indent(line)..].strip_prefix("at ")?.split_once('(')?;
    let is_jvm = contains_any(
        place,
        &[".java:", ".kt:", ".scala:", ".groovy:", "Native Method)", "Unknown Source)", "<generated>)"],
    );
    (is_jvm && !method.contains(' ')).then(|| starts_with_any(method.trim_start_matches("app//"), JAVA_LIBRARIES))
}

/// `at parse (a.js:3:14)`, with `❯` or nothing in place of `at`.
fn javascript(line: &str) -> Option<bool> {
    let text = &line[indent(line)..];
    let marked = starts_with_any(text, &["at ", "❯ "]);
    if text.len() == line.len() || !marked && !text.ends_with(')') {
        return None;
    }
    let mut place = text.trim_end_matches(')').rsplit(':');
    let has_position = place.by_ref().take(2).filter(|part| is_number(part)).count() == 2 && place.next().is_some();
    let is_frame = has_position && (marked || text.split(' ').count() <= 4)
        || marked && (text.ends_with("(<anonymous>)") || text.starts_with("at async Promise."));
    is_frame.then(|| contains_any(line, JAVASCRIPT_LIBRARIES))
}
