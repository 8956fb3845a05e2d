//! An HTML table as Markdown rows, with each cell under its own column.

use ego_tree::NodeRef;
use scraper::Node;

use super::markdown::{Writer, is};

/// A cell that spans more rows or columns than this is taken to span this many.
const MAX_SPAN: (usize, usize) = (1000, 32);

/// No cell spans into a column past this one, which bounds what a few bytes of markup can make.
const MAX_COLUMNS: usize = 64;

/// A longer cell is not repeated in the rows that it spans.
const MAX_REPEATED: usize = 60;

/// Whether a table is rows of values, and not the layout of a page.
pub fn holds_data(table: NodeRef<Node>) -> bool {
    let all_cells = || table.descendants().filter(|node| is(*node, &["td", "th"]));
    // Spanning cells are repeated, which must not make much of little markup.
    let repeats = || all_cells().map(|cell| span(cell, "rowspan", MAX_SPAN.0) - 1).sum::<usize>();
    !table.descendants().skip(1).any(|node| is(node, &["table", "pre", "h1", "h2"]))
        && table.descendants().any(|row| is(row, &["tr"]) && cells(row).nth(1).is_some())
        && repeats() <= 2 * all_cells().count()
}

pub fn rows(writer: &mut Writer, table: NodeRef<Node>) -> String {
    let mut lines: Vec<_> = table.children().filter(|it| is(*it, &["caption"])).map(|it| writer.line_of(it)).collect();
    // For each column, the text that reaches down from above and for how many more rows.
    let mut spans = vec![(String::new(), 0); MAX_COLUMNS];
    let mut has_rule = false;
    for row in table.descendants().filter(|node| is(*node, &["tr"])) {
        let mut texts = Vec::new();
        for cell in cells(row) {
            continue_spans(&mut spans, &mut texts);
            let text = writer.line_of(cell).replace('|', r"\|");
            let (down, across) = (span(cell, "rowspan", MAX_SPAN.0), span(cell, "colspan", MAX_SPAN.1));
            let repeated = if text.len() <= MAX_REPEATED { text.clone() } else { "(same)".to_owned() };
            let first = texts.len();
            texts.push(text);
            texts.resize((first + across).min(MAX_COLUMNS).max(first + 1), String::new());
            for (nth, span) in spans.iter_mut().skip(first).take(across).enumerate() {
                *span = (if nth == 0 { repeated.clone() } else { String::new() }, down - 1);
            }
        }
        if !texts.is_empty() {
            continue_spans(&mut spans, &mut texts);
        }
        if texts.iter().any(|text| !text.is_empty()) {
            lines.push(format!("|{}|", texts.join("|")));
            if !std::mem::replace(&mut has_rule, true) && cells(row).all(|cell| is(cell, &["th"])) {
                lines.push("|-".repeat(texts.len()) + "|");
            }
        }
    }
    lines.join("\n")
}

fn span(cell: NodeRef<Node>, direction: &str, most: usize) -> usize {
    let span = cell.value().as_element().and_then(|cell| cell.attr(direction)?.trim().parse::<usize>().ok());
    span.unwrap_or(1).clamp(1, most)
}

fn continue_spans(spans: &mut [(String, usize)], texts: &mut Vec<String>) {
    while let Some((text, rows @ 1..)) = spans.get_mut(texts.len()) {
        *rows -= 1;
        texts.push(text.clone());
    }
}

fn cells<'a>(row: NodeRef<'a, Node>) -> impl Iterator<Item = NodeRef<'a, Node>> {
    row.children().filter(|cell| is(*cell, &["td", "th"]))
}
