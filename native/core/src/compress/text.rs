//! The order in which the line-based compressors run on each kind of text.

use super::doc::Doc;
use super::{Content, Input, numbering, terminal};
use crate::protocol::ContentType;
use crate::view::View;

/// A text of more lines than this is left alone: the working copy would outgrow the text many times over.
const MAX_LINES: usize = 4_000_000;

pub fn compress(input: &Input) -> Option<View> {
    if input.text.len() > MAX_LINES && memchr::memchr_iter(b'\n', input.text.as_bytes()).count() > MAX_LINES {
        return None;
    }
    let mut doc = Doc::new(input.text, input.may_omit);
    match input.content {
        Content::File { numbered } | Content::EditEcho { numbered } => {
            doc.content_type = ContentType::FileContent;
            doc.keep_exact(doc.all());
            if numbered {
                numbering::unpad(&mut doc);
            }
        }
        Content::Search | Content::Listing => {}
        Content::Output => {
            terminal::clean(&mut doc);
            input.rules.apply(&mut doc, input.shell);
            doc.settle();
        }
    }
    doc.into_view()
}
