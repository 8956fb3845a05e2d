//! The one path of every tool result: classify, propose views, choose, store, record.
//!
//! `classify` keeps editable text and retrievals out of harm's way, and `deliver` keeps the promises about size and
//! loss. A compressor that panics costs only its savings.

mod classify;
pub(crate) mod deliver;
mod environment;
mod record;

use std::sync::OnceLock;

use tokenless_tokens::TOKENIZER_ID;

pub(crate) use self::classify::is_excluded;
use self::classify::{Class, classify};
use self::deliver::{Delivery, Slot, deliver};
use crate::compress::{self, Input};
use crate::protocol::*;
use crate::{Engine, Error, Result, guard};

/// A larger result is counted on other cores while it is compressed.
const LARGE_BYTES: usize = 512 << 10;

impl Engine {
    pub fn post_tool(&self, who: &Attribution, input: PostToolInput) -> Result<PostToolResult> {
        if input.content.len() > MAX_INPUT_BYTES {
            return Err(Error::TooLarge);
        }
        let slot = self.slot(who, &input);
        let class = classify(self, &input);
        let compress = || match input.content.len() > LARGE_BYTES {
            true => rayon::in_place_scope(|scope| {
                scope.spawn(|_| _ = slot.original_tokens());
                self.compress(who, &class, &slot, &input)
            }),
            false => self.compress(who, &class, &slot, &input),
        };
        let outcome = guard(|| Ok(compress())).unwrap_or_else(|_| {
            self.memory.reset(who);
            Err(Disposition::Passthrough)
        });
        let note = environment::note(self, &input, outcome.as_ref().map_or(&input.content, |it| &it.text));
        record::record(self, who, &input, &class, &slot, outcome.as_ref().ok(), note.as_deref());

        let mut result = PostToolResult {
            output: String::new(),
            disposition: Disposition::DryRun,
            content_type: outcome.as_ref().ok().map(|delivery| delivery.view.content_type),
            applied_operations: Vec::new(),
            recoverability: Recoverability::Lossless,
            before_tokens: slot.original_tokens(),
            after_tokens: outcome.as_ref().map_or(slot.original_tokens(), |delivery| delivery.tokens),
            stash_keys: Vec::new(),
            tokenizer_id: TOKENIZER_ID.to_owned(),
            additional_context: note,
        };
        match outcome {
            Ok(Delivery { view, text, hash, .. }) if self.settings.compression_enabled => {
                result.disposition = Disposition::Applied;
                result.applied_operations = view.techniques;
                if let Some(hash) = hash {
                    result.recoverability = Recoverability::Retrievable;
                    result.stash_keys.push(hash.to_string());
                }
                return Ok(PostToolResult { output: text, ..result });
            }
            Ok(_) => {}
            Err(Disposition::Passthrough | Disposition::NoSavings) if input.status == Status::Error => {
                result.disposition = Disposition::ToolError;
            }
            Err(disposition) => result.disposition = disposition,
        }
        Ok(PostToolResult { output: input.content, ..result })
    }

    fn slot<'a>(&self, who: &'a Attribution, input: &'a PostToolInput) -> Slot<'a> {
        Slot {
            original: &input.content,
            counted: OnceLock::new(),
            preview_tokens: input.host_tokens,
            max_chars: input.capabilities.max_output_chars,
            recovery: &input.capabilities.recovery,
            session: who.session_id.as_deref(),
        }
    }

    fn compress(
        &self,
        who: &Attribution,
        class: &Class,
        slot: &Slot,
        input: &PostToolInput,
    ) -> Result<Delivery, Disposition> {
        let remembers = self.settings.memory_enabled && input.capabilities.tracks_context == Some(true);
        let visit = remembers.then(|| self.memory.visit(who, input, self.categories.of(&input.tool_name))).flatten();
        let Class::Compressible(content, shell) = class else {
            visit.inspect(|visit| visit.pass(slot.host_tokens()));
            return Err(Disposition::Passthrough);
        };
        let visit = visit.map(|visit| visit.with_text(*content, shell));
        let recall = visit.as_ref().filter(|recall| !recall.is_wanted());
        let outcome = deliver(self, slot, |may_omit| {
            compress::propose(&Input {
                text: &input.content,
                content: *content,
                shell,
                settings: &self.settings,
                rules: &self.rules,
                limits: self.categories.limits(input.content_origin),
                recall,
                may_omit,
                takes_text: input.capabilities.replace_with_text,
            })
        });
        match (visit, &outcome) {
            (None, _) => {}
            (Some(visit), Ok(delivery)) => visit.remember(Some(&delivery.view.shown), delivery.tokens),
            (Some(visit), Err(_)) if slot.shows_original_whole() => visit.remember(None, slot.original_tokens()),
            (Some(visit), Err(_)) => visit.remember(Some(&[]), slot.host_tokens()),
        }
        outcome
    }
}
