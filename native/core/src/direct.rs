//! The operations on a text that a caller hands over by itself: a JSON response, tool schemas, TOON.
//!
//! They skip the pipeline's classification and size thresholds. Their views are delivered like any other.

use std::sync::OnceLock;

use bumpalo::Bump;

use crate::categories::Limits;
use crate::compress::json::{self, Cuts, Document, toon};
use crate::compress::schema;
use crate::pipeline::deliver::{Delivery, Slot, deliver};
use crate::protocol::*;
use crate::stats::{Call, CallKind, Replacement};
use crate::view::View;
use crate::{Engine, Error, Result};

const RESPONSE_LIMITS: Limits = Limits { string_chars: 4096, array_items: 32, depth: 8 };
const NO_LIMITS: Limits = Limits { string_chars: usize::MAX, array_items: usize::MAX, depth: usize::MAX };

/// TOON saves next to nothing on shorter JSON.
const MIN_TOON_CHARS: usize = 500;

impl Engine {
    /// JSON in, valid JSON of the same top-level shape out.
    pub fn compress_response(&self, who: &Attribution, json: &str, options: &ResponseOptions) -> Result<Compressed> {
        let arena = Bump::new();
        let document = Document::parse(&arena, within_limit(json)?)?;
        let recovery = options.recovery.as_ref().unwrap_or(&Recovery::Shell {});
        let stashes = !matches!(recovery, Recovery::None {});
        let defaults = if stashes { RESPONSE_LIMITS } else { NO_LIMITS };
        let limits = Limits {
            string_chars: options.truncate_strings_at.unwrap_or(defaults.string_chars),
            array_items: options.truncate_arrays_at.unwrap_or(defaults.array_items),
            depth: options.max_depth.unwrap_or(defaults.depth),
        };
        let array_tail = options.array_tail_preserve.unwrap_or(json::ARRAY_TAIL);
        let cuts = Cuts { limits, array_tail, by_shape: stashes, asked: true };
        let slot = slot(who, json, recovery);
        // The one loss without a way back: the caller has both refused the stash and named a limit.
        let cut_for_good = !stashes && limits != NO_LIMITS && !self.settings.lossless_only;
        let outcome = match cut_for_good.then(|| slot.fit(document.view(Some(cuts)))).flatten() {
            Some(delivery) => Ok(Delivery { hash: None, ..delivery }),
            None => deliver(self, &slot, |may_omit| Some(document.view((may_omit && stashes).then_some(cuts)))),
        };
        Ok(self.conclude(who, CallKind::Response, &slot, outcome))
    }

    /// Takes one tool, an array of them or a whole request, and gives the same shape.
    pub fn compress_schema(&self, who: &Attribution, json: &str, options: &SchemaOptions) -> Result<Compressed> {
        let arena = Bump::new();
        let tools = json::parse_one(&arena, within_limit(json)?)?;
        match tools {
            json::tree::Json::Array(_) => {}
            _ if options.batch == Some(true) => return Err(Error::Invalid("batch: expected an array of tools".into())),
            json::tree::Json::Object(_) => {}
            _ => return Err(Error::Invalid("expected a tool, an array of tools or a request".into())),
        }
        let slot = slot(who, json, options.recovery.as_ref().unwrap_or(&Recovery::Shell {}));
        let truncate = options.truncate.unwrap_or(true);
        let outcome = deliver(self, &slot, |may_omit| Some(schema::view(&arena, tools, may_omit && truncate)));
        Ok(self.conclude(who, CallKind::Schema, &slot, outcome))
    }

    /// Gives TOON if it decodes to exactly this JSON and beats its compact form by a tenth.
    pub fn compress_toon(&self, who: &Attribution, json: &str, options: &ToonOptions) -> Result<Compressed> {
        let arena = Bump::new();
        let value = json::parse_one(&arena, within_limit(json)?)?;
        let slot = slot(who, json, &Recovery::None {});
        let outcome = match json.chars().count() < options.min_toon_chars.unwrap_or(MIN_TOON_CHARS) {
            true => Err(Disposition::Passthrough),
            false => {
                deliver(self, &slot, |_| Some(View::of_text(ContentType::Json, Technique::Toon, toon::encode(value)?)))
            }
        };
        Ok(self.conclude(who, CallKind::Toon, &slot, outcome))
    }

    /// Gives indented JSON. What is JSON already, as `compress_toon` may have left it, comes back unchanged.
    pub fn decompress_toon(&self, toon: &str) -> Result<String> {
        toon::decode(within_limit(toon)?)
    }

    fn conclude(
        &self,
        who: &Attribution,
        kind: CallKind,
        slot: &Slot,
        outcome: Result<Delivery, Disposition>,
    ) -> Compressed {
        let dry_run = !self.settings.compression_enabled;
        let before_tokens = slot.original_tokens();
        let after_tokens = outcome.as_ref().map_or(before_tokens, |delivery| delivery.tokens);
        let (original, replacement) = (slot.original, outcome.as_ref().ok().map(Replacement::from));
        self.record(who, &Call { kind, original, original_tokens: before_tokens, replacement, ..Call::default() });
        let (output, disposition, applied_operations, hash) = match outcome {
            Ok(Delivery { view, text, hash, .. }) if !dry_run => (text, Disposition::Applied, view.techniques, hash),
            unused => (slot.original.to_owned(), unused.err().unwrap_or(Disposition::DryRun), Vec::new(), None),
        };
        let stash_keys = hash.iter().map(ToString::to_string).collect();
        Compressed { output, disposition, applied_operations, before_tokens, after_tokens, stash_keys }
    }
}

pub(crate) fn slot<'a>(who: &'a Attribution, original: &'a str, recovery: &'a Recovery) -> Slot<'a> {
    let session = who.session_id.as_deref();
    Slot { original, counted: OnceLock::new(), preview_tokens: None, max_chars: None, recovery, session }
}

fn within_limit(text: &str) -> Result<&str> {
    if text.len() > MAX_INPUT_BYTES { Err(Error::TooLarge) } else { Ok(text) }
}
