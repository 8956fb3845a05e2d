//! The promises on generated JSON, tables, pages and schemas. The harness checks size and retrieval on every result.
//!
//! `PROPTEST_CASES=100000 PROPTEST_RNG_SEED=2 cargo test structured::properties` runs them for longer.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokenless_core::protocol::*;
use tokenless_core::{Settings, count_tokens};

use super::reader::{Node, read};
use crate::harness::{Bench, seeded, session, shell, tool};

static FULL: LazyLock<Bench> = LazyLock::new(|| bench(false));
static LOSSLESS: LazyLock<Bench> = LazyLock::new(|| bench(true));

fn bench(lossless_only: bool) -> Bench {
    Bench::with(Settings { lossless_only, stats_enabled: false, memory_enabled: false, ..Settings::default() })
}

fn post(bench: &Bench, text: &str) -> PostToolResult {
    bench.post(tool("mcp__service__query", json!({}), text))
}

/// Strings that are, or look like, the syntax of a view.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "", " ", "*", "$url1", "$", "`a`", "each x", "- a", "-", "true", "null", "1", "1e5", "+1", ".5", "007", "a,b", "a: b",
    "a.b", "[1]", "{a}", "json(", "json($item1)", "(json)", "\"", "\\", "\\n", "\n", "\t", "\u{0}", "\u{a0}", "é", "📦", "#",
    "same in all (* varies): x", "JSON lines", "a+b", "a)", "id", "value", "_",
];

fn text() -> impl Strategy<Value = String> + Clone {
    let passage = "    at a frame that is long enough to be told from others (file.js:1:2)\n".repeat(5);
    prop_oneof![
        4 => select(AWKWARD).prop_map(String::from),
        4 => "[a-c]{1,3}",
        1 => vec(select(AWKWARD), 2..4).prop_map(|parts| parts.concat()),
        1 => "[xy]".prop_map(|letter| format!("a long sentence that recurs often enough to be named, {letter}").repeat(2)),
        2 => "(/[ab]{1,2}[,{+)]?){0,2}".prop_map(|path| format!("https://api.example.org/v1/accounts/main{path}")),
        1 => "[a-c\\\\n]{0,30}".prop_map(move |own| format!("{own}\n{passage}{own}")),
    ]
}

fn node() -> impl Strategy<Value = Node> + Clone {
    let literals = ["null", "true", "0", "-0", "7.10", "1E400", "123456789012345678901234567890", "2", "3"];
    let leaf =
        prop_oneof![select(literals.to_vec()).prop_map(|it| Node::Literal(it.into())), text().prop_map(Node::Text)];
    leaf.prop_recursive(4, 40, 5, |inner| {
        let object = vec((text(), inner.clone()), 0..5).prop_map(Node::Object);
        prop_oneof![
            1 => vec(inner.clone(), 0..4).prop_map(Node::Array),
            2 => object.clone(),
            1 => object.prop_map(|object| Node::Embedded(object.into())),
            3 => records(inner, 2..9),
        ]
    })
}

/// Records of one kind, in which now and then a field differs, is missing, moves or is a link to another.
fn records(value: impl Strategy<Value = Node> + Clone, count: std::ops::Range<usize>) -> impl Strategy<Value = Node> {
    let fields = vec((text(), vec(value, 1..3)), 1..6);
    (fields, vec((any::<u16>(), 0..12), count), 0..6).prop_map(|(fields, rows, form)| {
        let row = |(nth, &(choices, oddity)): (usize, &(u16, i32))| {
            let field = |(at, (key, values)): (usize, &(String, Vec<Node>))| {
                (key.clone(), values[usize::from(choices >> at) % values.len()].clone())
            };
            let mut members: Vec<_> = fields.iter().enumerate().map(field).collect();
            members.push(("n".into(), Node::Literal(nth.to_string())));
            members.push(("link".into(), Node::Text(format!("https://example.org/n/{nth}/view"))));
            match oddity {
                0 => drop(members.remove(0)),
                1 => members.swap(0, 1),
                _ => {}
            }
            let record = Node::Object(members);
            (format!("row {nth}"), if form == 0 { Node::Embedded(record.into()) } else { record })
        };
        let rows = rows.iter().enumerate().map(row);
        if form == 1 { Node::Object(rows.collect()) } else { Node::Array(rows.map(|row| row.1).collect()) }
    })
}

/// A text with a few characters taken out or put in.
fn damaged(text: impl Strategy<Value = String>, extras: &'static [&'static str]) -> impl Strategy<Value = String> {
    (text, vec((any::<Index>(), 0..3_usize, select(extras)), 0..3)).prop_map(|(text, edits)| {
        let mut characters: Vec<char> = text.chars().collect();
        for (at, length, extra) in edits {
            let at = at.index(characters.len() + 1);
            characters.splice(at..characters.len().min(at + length), extra.chars());
        }
        characters.into_iter().collect()
    })
}

fn csv_rows() -> impl Strategy<Value = Vec<Vec<String>>> {
    let cell = prop_oneof![3 => "[a-c]{1,9}", 3 => "-?[0-9]{1,4}", 1 => "[a,;\t\"\r\n é]{0,4}"];
    (2..6_usize).prop_flat_map(move |width| {
        let labels: Vec<String> = (0..width).map(|nth| format!("Label {nth}")).collect();
        prop_oneof![vec(vec(cell.clone(), width), 2..40), vec(vec(cell.clone(), width), 300..400)]
            .prop_map(move |rows| [vec![labels.clone()], rows].concat())
    })
}

fn csv_text(rows: &[Vec<String>], delimiter: u8, quotes_all: bool) -> String {
    let style = if quotes_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
    let mut builder = csv::WriterBuilder::new();
    let mut writer =
        builder.delimiter(delimiter).quote_style(style).terminator(csv::Terminator::CRLF).from_writer(vec![]);
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn csv_cells(text: &str, delimiter: u8) -> Vec<Vec<String>> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().map(|row| row.unwrap().iter().map(String::from).collect()).collect()
}

#[rustfmt::skip]
const MARKUP: &[&str] = &[
    "<p>", "</p>", "<div>", "</div>", "<ul>", "<ol start=2147483647>", "<li>", "</ul>", "<table>", "<tr>", "<td>", "<th>",
    "<td rowspan=3 colspan=99>", "</table>", "<caption>", "<pre>", "</pre>", "<code>", "</code>", "<a href=/x>", "</a>",
    "<h2>", "</h2>", "<blockquote>", "</blockquote>", "<br>", "<b>", "</b>", "<sup>", "<img alt=é src=x>", "<input name=q>",
    "<script>let a = '<p>';</script>", "<!-- c -->", "&amp;", "&#0;", " ", "\n", "`", "|", "<del>", "<main>", "📦",
];

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_lossless_json_view_reads_back_as_the_original(value in records(node(), 2..12), other in node()) {
        let value = Node::Object(vec![("list".into(), value), ("other".into(), other)]);
        let result = post(&LOSSLESS, &value.json("\n        "));
        prop_assume!(result.disposition == Disposition::Applied);
        prop_assert_eq!(read(&result.output), value.json(""), "{}", result.output);
    }

    #[test]
    fn a_lossless_view_of_json_lines_reads_back_too(value in records(node(), 2..12)) {
        let Node::Array(values) = &value else { return Ok(()) };
        let result = post(&LOSSLESS, &values.iter().map(|value| value.json("  ") + "\n").collect::<String>());
        if result.applied_operations.len() > 1 && result.content_type == Some(ContentType::Json) {
            prop_assert_eq!(read(&result.output), value.json(""), "{}", result.output);
        }
    }

    #[test]
    fn a_reduced_response_is_json_of_the_same_shape(value in records(node(), 20..60), limit in 0..9_usize) {
        let text = value.json(" ");
        let limit = Some(limit);
        let options = ResponseOptions { truncate_strings_at: limit, truncate_arrays_at: limit, max_depth: limit, ..Default::default() };
        let result = FULL.engine.compress_response(&session("test"), &text, &options).unwrap();
        prop_assert!(serde_json::from_str::<IgnoredAny>(&result.output).is_ok(), "{}", result.output);
        prop_assert_eq!(&result.output[..1], &text[..1]);
        for key in &result.stash_keys {
            prop_assert!(result.output.contains(key) && FULL.fetch(key).unwrap() == text);
        }
        let result = post(&FULL, &text);
        prop_assert_ne!(result.disposition, Disposition::Passthrough, "it panicked");
        prop_assert!(!result.output.contains('\0'));
    }

    #[test]
    fn the_parser_accepts_what_serde_json_does(
        text in damaged(node().prop_map(|it| it.json(" ")), &["", "\\", "\\u", "\\ud83d", "\\u00e9", "\"", ",", "]", "-", "0", ".", "e", "é"]),
    ) {
        let options = ResponseOptions { recovery: Some(Recovery::None {}), ..Default::default() };
        let result = FULL.engine.compress_response(&session("test"), &text, &options);
        prop_assert_eq!(result.is_ok(), serde_json::from_str::<IgnoredAny>(&text).is_ok());
        if let (Ok(result), Ok(value)) = (result, serde_json::from_str::<Value>(&text)) {
            prop_assert_eq!(unfolded(serde_json::from_str(&result.output).unwrap()), unfolded(value));
        }
        prop_assert_ne!(post(&FULL, &format!("{text:<200}")).disposition, Disposition::Passthrough, "it panicked");
    }

    #[test]
    fn toon_gives_the_same_values_back(value in records(node(), 2..12), junk in damaged(Just("a[2]{b,c}:\n  1,2\n  3,4\nd:\n  e[1]:\n    - f: 1".to_owned()), AWKWARD)) {
        let text = value.json("");
        let toon = FULL.engine.compress_toon(&session("test"), &text, &ToonOptions { min_toon_chars: Some(0) }).unwrap();
        let back: Value = serde_json::from_str(&FULL.engine.decompress_toon(&toon.output).unwrap()).unwrap();
        prop_assert_eq!(back.to_string(), serde_json::from_str::<Value>(&text).unwrap().to_string());
        if let Ok(json) = FULL.engine.decompress_toon(&junk) {
            prop_assert!(serde_json::from_str::<IgnoredAny>(&json).is_ok());
        }
    }

    #[test]
    fn a_table_keeps_its_cells_and_names_its_rows(rows in csv_rows(), delimiter in select(b",;\t".to_vec()), quotes_all: bool) {
        let text = csv_text(&rows, delimiter, quotes_all);
        prop_assert_eq!(&csv_cells(&post(&LOSSLESS, &text).output, delimiter), &rows);
        let view = post(&FULL, &text).output;
        if let Some((table, gap)) = view.split_once('[') {
            let ranges = gap.split_once("data rows ").unwrap().1.split(['.', ']']).next().unwrap().split(',');
            let bounds = ranges.map(|range| range.split_once('-').unwrap_or((range, range)));
            let numbers = bounds.flat_map(|(first, last)| first.parse::<usize>().unwrap()..=last.parse().unwrap());
            prop_assert_eq!(csv_cells(table, delimiter), [0].into_iter().chain(numbers).map(|it| rows[it].clone()).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_damaged_table_keeps_its_cells(text in damaged(csv_rows().prop_map(|it| csv_text(&it, b',', true)), &["", "\"", ",", "\n", "\r"])) {
        let result = post(&LOSSLESS, &text);
        if result.content_type == Some(ContentType::Tabular) {
            let filled = |text| csv_cells(text, b',').into_iter().filter(|row| row.len() > 1 || !row[0].trim().is_empty()).collect::<Vec<_>>();
            prop_assert_eq!(filled(&result.output), filled(&text));
        }
    }

    #[test]
    fn a_page_keeps_every_word_of_its_content(pieces in vec(select(MARKUP), 20..120)) {
        let body: String = pieces.iter().enumerate().map(|(nth, piece)| format!("{piece}w{nth}x")).collect();
        let page = format!("<!doctype html><style>{}</style><p>{}</p>{body}", "a{b:c}".repeat(300), "Text. ".repeat(30));
        let result = FULL.post(shell("curl -s https://example.org", &page));
        prop_assert_ne!(result.disposition, Disposition::Passthrough, "it panicked");
        for nth in (0..pieces.len()).filter(|_| !result.output.contains("navigation links")) {
            prop_assert!(result.output.contains(&format!("w{nth}x")), "w{}x is not in {}", nth, result.output);
        }
    }

    #[test]
    fn a_description_keeps_its_words_or_its_way_back(
        parts in vec(select(vec!["Word", " ", "  ", ". ", "\n", "\n    ", "`", "```", "**", "## ", "- ", ":", "a_b", "'", "é。", "(", "never"]), 0..300),
    ) {
        let description = parts.concat();
        let text = json!({ "name": "tool", "description": description }).to_string();
        let compress = |truncate| FULL.engine.compress_schema(&session("test"), &text, &SchemaOptions { truncate: Some(truncate), ..Default::default() }).unwrap();
        let words = |text: &str| text.replace(|it: char| it.is_whitespace() || "`*#".contains(it), "");
        let tidied: Value = serde_json::from_str(&compress(false).output).unwrap();
        prop_assert_eq!(words(tidied["description"].as_str().unwrap()), words(&description));
        let cut = compress(true);
        prop_assert!(serde_json::from_str::<Value>(&cut.output).is_ok() && count_tokens(&cut.output) <= count_tokens(&text));
        for key in &cut.stash_keys {
            prop_assert!(cut.output.contains(key) && FULL.fetch(key).unwrap() == text);
        }
    }
}

/// JSON inside strings may be written more compactly.
fn unfolded(value: Value) -> Value {
    match value {
        Value::String(text) => serde_json::from_str(&text).map_or(text.into(), |inner| json!([unfolded(inner)])),
        Value::Array(items) => items.into_iter().map(unfolded).collect(),
        Value::Object(members) => members.into_iter().map(|(key, value)| (key, unfolded(value))).collect(),
        _ => value,
    }
}
