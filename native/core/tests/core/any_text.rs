//! The promises hold on any text: fixtures cut up and mixed, and lines made of the pieces that the readers look for.
//! `PROPTEST_CASES=100000 cargo test --release any_text` searches for longer.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use tokenless_core::protocol::{Disposition, PostToolInput};

use crate::fixtures;
use crate::harness::{Bench, lines, seeded, shell};

static LINES: LazyLock<Vec<String>> = LazyLock::new(|| {
    fixtures::all()
        .iter()
        .flat_map(|fixture| fixture.input.content.split('\n').map(str::to_owned).collect::<Vec<_>>())
        .collect()
});

const COMMANDS: &[&str] = &[
    "./run",
    "make check",
    "git show; git status",
    "git blame a",
    "grep -rn a .",
    "rg a",
    "grep -n a b; pytest",
    "ls -l",
    "tail a.log",
    "nl a",
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", "    ", "\t", "\r", "\n", "\n", ":", "12", "0", "4294967295", "-", "+", "|", "│", "├── ", "─────", "é", "日本", "😀", "…/", "/", "\\",
    "a.py", "/home/dev/", "C:\\", "(", ")", "[", "]", "^", "~", "> ", "@@ -1,2 +1 @@", "\x1b[", "\x1b]8;;", "m", "at ", "10:11:12", "\"", "→", "=========",
];

/// Stretches of real output, some with a piece put into a line or with a line cut short.
fn text() -> impl Strategy<Value = String> {
    let stretch = (
        any::<Index>(),
        1..40usize,
        any::<Index>(),
        proptest::collection::vec(select(PIECES), 0..12),
        1..4usize,
        any::<bool>(),
    );
    let stretch = stretch.prop_map(|(start, length, at, pieces, times, cut)| {
        let mut text =
            LINES[start.index(LINES.len())..].iter().take(length).map(|line| format!("{line}\n")).collect::<String>();
        let at = text.floor_char_boundary(at.index(text.len()));
        text.replace_range(at..if cut { text.len() } else { at }, &pieces.concat());
        text.repeat(times)
    });
    proptest::collection::vec(stretch, 1..6).prop_map(|stretches| stretches.concat())
}

thread_local! {
    static BENCH: Bench = Bench::new();
}

/// `Bench::post` checks size and retrieval. A compressor's panic would show as a pass-through.
fn post(input: PostToolInput) -> String {
    let is_exempt = input.content.chars().count() < 200
        || input.command.as_ref().is_some_and(|line| line.contains("retrieve") || line.contains("rtk"));
    let result = BENCH.with(|bench| bench.post(input));
    assert!(is_exempt || result.disposition != Disposition::Passthrough);
    result.output
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn an_unfamiliar_line_stays(before in text(), after in text(), command in select(COMMANDS)) {
        let line = "Zanzibar quorum was not reached";
        let mut input = shell(command, &format!("{before}\n\n{line}\n\n{after}"));
        input.capabilities.tracks_context = Some(true);
        // Inside a listing of source, a generated file or a lock file it is part of something that is declared.
        let view = post(input.clone());
        prop_assert!(view.contains(line) || ["library frame", "source line", "earlier lines", "lock file", "generated", "context line"].iter().any(|gap| view.contains(gap)), "{view}");
        post(input);
    }

    #[test]
    fn a_printed_file_stays_exact(text in text()) {
        prop_assert_eq!(post(shell("cat notes.txt", &text)), text);
    }

    #[test]
    fn any_shell_line_can_be_read(line in r#"(cat|sed|git|show|grep|bash -c|npx|xargs|python -m|-e|a\.txt|A=|\$A|\$\(|<<E\n|[ ;|&<>()'"`\\{}\né]| ){0,24}"#, text in text()) {
        post(shell(&line, &text));
    }
}

/// Quadratic work on any of these would keep the test running for hours.
#[test]
fn inputs_built_to_be_slow_come_through() {
    let name = |n: usize| n.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect::<String>();
    let templates = lines(0..20_000, |n| format!("2031-05-06 10:00:00 INFO {} is {}", name(n), name(n * 3)));
    assert_eq!(post(shell("./run", &templates)), templates);
    for piece in ["a", " ", "/\\", "1%\r", "a\nb\n", "\x1b[", "a)", "a  b  c\n", "a.js:1:a\n"] {
        for command in ["./run", "grep -rn a .", "git blame a", "find ."] {
            post(shell(command, &piece.repeat(150_000 / piece.len())));
        }
    }
}
