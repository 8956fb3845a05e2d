//! Rulers and box drawing. A long ruler becomes a short one, and the branches of a tree become indentation.

use super::doc::Doc;
use crate::protocol::Technique::LayoutCompaction;

/// A shorter run of ASCII costs a token or two as it is, and may mean something: `=======` marks a conflict.
const MIN_ASCII_RULER: usize = 16;
const MIN_DRAWN_RULER: usize = 4;

pub fn simplify(doc: &mut Doc) {
    let mut at = 0;
    while at < doc.all().end {
        let widths: Vec<(usize, usize)> = (at..).map_while(|at| branch(doc.open(at)?)).collect();
        let mut levels: Vec<usize> = widths.iter().map(|(columns, _)| *columns).collect();
        levels.sort_unstable();
        levels.dedup();
        for (at, (columns, bytes)) in (at..).zip(&widths).filter(|_| widths.len() > 2) {
            let depth = levels.partition_point(|level| level <= columns);
            doc.rewrite(at, " ".repeat(depth) + &doc.text(at)[*bytes..], LayoutCompaction);
        }
        if let Some(short) = doc.open(at).filter(|_| widths.is_empty()).and_then(shorten_rulers) {
            doc.rewrite(at, short, LayoutCompaction);
        }
        at += widths.len().max(1);
    }
}

/// The width, in columns and in bytes, of a prefix such as `│   ├── `.
fn branch(line: &str) -> Option<(usize, usize)> {
    let fork = line.trim_start_matches([' ', '\u{a0}', '│', '|']);
    let twig = fork
        .strip_prefix(['├', '└', '╰'])
        .or_else(|| fork.strip_prefix(['+', '`', '\\']).filter(|twig| twig.starts_with("--")))?;
    let name = twig
        .trim_start_matches(['─', '┬', '-'])
        .strip_prefix(' ')
        .filter(|name| !name.starts_with([' ', '+', '-']) && !name.is_empty())?;
    Some((line[..line.len() - fork.len()].chars().count(), line.len() - name.len()))
}

/// Shortens the rulers that make up a line or frame a title. One with text on both sides may be a value or a bar.
fn shorten_rulers(line: &str) -> Option<String> {
    let text = line.trim_matches(' ');
    let is_drawn = |c: char| matches!(c, '─'..='╿' | '⎯' | '—') && !matches!(c, '│' | '┃' | '║');
    let first = text.chars().next().filter(|&c| is_drawn(c) || "-=_*#~+".contains(c))?;
    let is_ruling = |c: char| {
        if is_drawn(first) {
            is_drawn(c)
        } else {
            c == first || matches!((first, c), ('-', '+' | '|') | ('+', '-' | '='))
        }
    };
    let title = text.trim_matches(|c| is_ruling(c) || c == ' ');
    let start = text.len() - text.trim_start_matches(|c| is_ruling(c) || c == ' ').len();
    let ruled = text.chars().count() - title.chars().count();
    let is_framed = title.is_empty()
        || text.ends_with(is_ruling)
            && (is_drawn(first) || text[..start].ends_with([' ', '<', '[']) || title.starts_with(['<', '[']));
    let mark = if "=_*#".contains(first) { first } else { '-' }.to_string().repeat(3);
    let long_enough = ruled >= if is_drawn(first) { MIN_DRAWN_RULER } else { MIN_ASCII_RULER };
    (is_framed && long_enough && start > 1).then(|| if title.is_empty() { mark } else { format!("{mark} {title}") })
}
