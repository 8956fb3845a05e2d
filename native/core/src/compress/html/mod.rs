//! A fetched web page as Markdown: `chrome` tells what surrounds the content, and `markdown` writes the rest.

mod chrome;
mod markdown;
mod table;

use std::time::{Duration, Instant};

use ego_tree::iter::Edge;
use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink};

use super::Input;
use crate::protocol::{ContentType, Technique};
use crate::view::{Part, View};

/// Lines that may stand before a page, such as response headers.
const MAX_LINES_BEFORE: usize = 60;

/// A page with fewer bytes of text and of markup than these is an application's shell: the markup is what it says.
const EMPTY_SHELL: (usize, usize) = (100, 4000);

/// A page past one of these limits is left as it is. HTML's parsing rules take quadratic time and memory on some
/// inputs, so the parser is fed in small pieces and watched.
const MAX_BYTES: usize = 16 << 20;
const MAX_NODES: usize = 500_000;
const MAX_DEPTH: usize = 200;
const MAX_TIME: Duration = Duration::from_secs(2);
const PIECE_BYTES: usize = 2048;

/// Gives nothing if the text is not mostly one page. Markup is lost, so there is no lossless view.
pub fn compress(input: &Input) -> Option<View> {
    if !input.may_omit || !input.settings.html_extraction_enabled || input.text.len() > MAX_BYTES {
        return None;
    }
    let (before, page, after) = split(input.text)?;
    let (markdown, trimmed) = markdown::render(&parse(page)?);
    if markdown.len() < EMPTY_SHELL.0 && page.len() < EMPTY_SHELL.1 {
        return None;
    }
    let before = if before.trim().is_empty() { "" } else { before };
    let after = Some(after.trim_start()).filter(|after| !after.is_empty()).map(|after| format!("\n{after}"));
    let parts = vec![Part::Text(before.to_owned()), Part::Gapped(markdown), Part::Text(after.unwrap_or_default())];
    Some(View { trimmed, ..View::of_parts(ContentType::Html, vec![Technique::HtmlExtraction], parts) })
}

/// The page, and what stands before and after it.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let text = text.trim_start_matches('\u{feff}');
    let mut start = 0;
    let first = text.split_inclusive('\n').take(MAX_LINES_BEFORE).find(|line| {
        let is_markup = line.trim_ascii_start().starts_with('<');
        start += if is_markup { 0 } else { line.len() };
        is_markup
    });
    let mut opening = first.map(|_| text[start..].trim_ascii_start())?;
    for (open, close) in [("<?xml", "?>"), ("<!--", "-->"), ("<!--", "-->")] {
        opening =
            opening.strip_prefix(open).and_then(|it| it.split_once(close)).map_or(opening, |it| it.1.trim_start());
    }
    let starts_with = |tag: &str| opening.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    if !["<!doctype html", "<html>", "<html ", "<html\n", "<head>"].into_iter().any(starts_with) {
        return None;
    }
    let closing = text[start..].rfind("</html>").or_else(|| text[start..].rfind("</HTML>"));
    let mut end = closing.map_or(text.len(), |at| start + at + "</html>".len());
    if text[end..].trim_start().starts_with('<') {
        end = text.len();
    }
    ((end - start) * 2 > text.len()).then(|| (&text[..start], &text[start..end], &text[end..]))
}

fn parse(mut page: &str) -> Option<Html> {
    let started = Instant::now();
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    while !page.is_empty() {
        let piece;
        (piece, page) =
            page.split_at((PIECE_BYTES..page.len()).find(|&at| page.is_char_boundary(at)).unwrap_or(page.len()));
        parser.process(piece.into());
        if parser.tokenizer.sink.sink.0.borrow().tree.values().len() > MAX_NODES || started.elapsed() > MAX_TIME {
            return None;
        }
    }
    let html = parser.finish();
    let mut depth = 0;
    let is_shallow = html.tree.root().traverse().all(|edge| {
        depth = if let Edge::Open(_) = edge { depth + 1 } else { depth - 1 };
        depth <= MAX_DEPTH
    });
    is_shallow.then_some(html)
}
