//! Finds the JSON in a tool's output: one value, JSON Lines, or either with a few other lines around it.

use bumpalo::Bump;

use super::parse::Parser;
use super::tree::Json;

/// Response headers, a progress meter or a status line. Text with more other lines than this is a log.
const MAX_OTHER_LINES: usize = 60;

/// So is text that changes between JSON and other lines more often.
const MAX_RUNS: usize = 6;

/// Something may follow a value of this size on its line, as `curl -w` prints it. After a shorter one, it is a
/// line of text that happens to start with a bracket.
const MIN_BYTES_BEFORE_TEXT: usize = 160;

pub enum Piece<'a> {
    Text(&'a str),
    /// Values with only white space between them.
    Values(Vec<Json<'a>>),
    /// The first lines of an indented value, as `head` leaves them.
    Unfinished(&'a str),
}

/// Gives nothing unless most of the text is JSON. Most texts are turned down on the first bytes of their lines.
pub fn split<'a>(arena: &'a Bump, text: &'a str) -> Option<Vec<Piece<'a>>> {
    let mut parser = Parser::new(arena, text);
    if parser.peek() == Some(b'"') {
        return Some(vec![Piece::Values(vec![parser.whole().ok()?])]);
    }
    if !matches!(parser.peek(), Some(b'{' | b'[')) {
        parser.at = 0;
    }
    let mut pieces = Vec::new();
    let (mut other_lines, mut other_bytes, mut text_start) = (0, 0, parser.at);
    while parser.at < text.len() {
        let start = parser.at;
        let found = run(&mut parser, text)?;
        if parser.at == start {
            parser.at = start + text[start..].split_inclusive('\n').next()?.len();
            other_lines += 1;
            other_bytes += parser.at - start;
        } else {
            pieces.extend((text_start < start).then(|| Piece::Text(&text[text_start..start])));
            pieces.push(found);
            text_start = parser.at;
        }
        if other_lines > MAX_OTHER_LINES || other_bytes * 2 > text.len() || pieces.len() > 2 * MAX_RUNS {
            return None;
        }
    }
    pieces.extend((text_start < text.len()).then(|| Piece::Text(&text[text_start..])));
    Some(pieces)
}

/// Reads the values that start here, and stops after the last one's line break.
fn run<'a>(parser: &mut Parser<'a>, text: &'a str) -> Option<Piece<'a>> {
    let mut values = Vec::new();
    let mut end = parser.at;
    while text[parser.at..].starts_with(['{', '[']) {
        let start = parser.at;
        let value = match parser.next_value() {
            Ok(value) => value,
            Err(error) if values.is_empty() && text[start..error.at].trim_end().contains('\n') => {
                // A value that is broken before its end stays as it is, for the agent to find the fault in.
                parser.at = text[..error.at].rfind('\n')? + 1;
                return (!text[parser.at..].trim_end().contains('\n'))
                    .then(|| Piece::Unfinished(&text[start..parser.at]));
            }
            Err(_) => break,
        };
        let after = text[parser.at..].trim_start_matches([' ', '\t', '\r']);
        let ends_line = after.is_empty() || after.starts_with('\n');
        if !ends_line && !after.starts_with('{') && parser.at - start < MIN_BYTES_BEFORE_TEXT {
            break;
        }
        values.push(value);
        end = if ends_line { text.len() - after.strip_prefix('\n').unwrap_or(after).len() } else { parser.at };
        parser.peek();
    }
    parser.at = end;
    Some(Piece::Values(values))
}
