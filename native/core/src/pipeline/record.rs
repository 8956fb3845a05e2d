//! Describes a tool result, and what became of it, to the statistics.

use super::classify::Class;
use super::deliver::{Delivery, Slot};
use crate::Engine;
use crate::protocol::{Attribution, PostToolInput};
use crate::stats::{Call, CallKind, Replacement};

pub fn record(
    engine: &Engine,
    who: &Attribution,
    input: &PostToolInput,
    class: &Class,
    slot: &Slot,
    delivery: Option<&Delivery>,
    note: Option<&str>,
) {
    if let Class::Retrieval = class {
        return engine.record_shown(who, input, slot.host_tokens());
    }
    let call = Call {
        kind: CallKind::Response,
        tool: &input.tool_name,
        original: slot.original,
        original_tokens: slot.original_tokens(),
        host_tokens: Some(slot.host_tokens()),
        replacement: delivery.map(Replacement::from),
        note,
        input: Some(input),
    };
    engine.record(who, &call);
}

impl<'a> From<&'a Delivery> for Replacement<'a> {
    fn from(Delivery { view, text, tokens, hash, .. }: &'a Delivery) -> Self {
        Self {
            text,
            tokens: *tokens,
            content_type: view.content_type,
            techniques: &view.techniques,
            hash: hash.as_ref(),
        }
    }
}
