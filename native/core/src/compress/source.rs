//! Source code in a command's output. No shell line can tell that `./show.sh` or `curl …/a.py` prints a file, so code
//! is also known by its look, and stays exact.

use super::Input;
use super::doc::Doc;
use super::scan::{indent, is_blank, starts_with_any};

const OPENINGS: &[&str] = &[
    "def ",
    "async def ",
    "class ",
    "import ",
    "return ",
    "self.",
    "func ",
    "fn ",
    "pub ",
    "let ",
    "const ",
    "var ",
    "export ",
    "function ",
    "package ",
    "#include ",
    "#define ",
    "// ",
];

/// These begin sentences too, so they count only on a line that opens a block.
const BLOCK_OPENINGS: &[&str] = &["if ", "elif ", "else", "for ", "while ", "with ", "try", "except"];

/// The look of a text is judged from about this many lines.
const SAMPLE_LINES: usize = 200;

pub fn protect(doc: &mut Doc, input: &Input) {
    if is_code(doc) && !input.rules.knows(input.shell) {
        doc.keep_exact(doc.all());
    } else if input.has("```") {
        // What a page, an issue or a subagent's report quotes may be copied into a file.
        let is_fence = |at: &usize| doc.text(*at)[indent(doc.text(*at))..].starts_with("```");
        let fences: Vec<usize> = doc.all().filter(is_fence).collect();
        fences.chunks_exact(2).for_each(|pair| doc.keep_exact(pair[0]..pair[1] + 1));
    }
}

/// A failure that quotes code has far fewer such lines than this. The hunks of a diff are exact already, and do not count.
fn is_code(doc: &Doc) -> bool {
    let sample = || {
        doc.all().step_by(doc.all().end / SAMPLE_LINES + 1).filter_map(|at| doc.open(at)).filter(|line| !is_blank(line))
    };
    let is_statement = |line: &&str| {
        let text = line.trim_ascii();
        starts_with_any(text, OPENINGS)
            || starts_with_any(text, BLOCK_OPENINGS) && text.ends_with(':')
            || text.ends_with([';', '{', '}']) && !text.contains(':') && !text.contains(" | ")
    };
    sample().filter(is_statement).count() * 5 > sample().count() * 2
}
