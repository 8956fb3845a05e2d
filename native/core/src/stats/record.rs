//! Takes in what each call saved or cost. This is bookkeeping: no failure here may cost the agent its result.

use serde::Serialize;

use super::{Tally, rerun, sls};
use crate::marker::{Hash, markers_in};
use crate::protocol::{Attribution, ContentType, PostToolInput, Technique};
use crate::store::calls::{Labels, Row};
use crate::store::exhibits::Exhibit;
use crate::store::now;
use crate::store::retrievals::Outcome;
use crate::{Engine, Error, Result};

/// More markers than this in one call are quoted, not retrieved.
const MAX_RETRIEVALS: usize = 16;

/// One result, schema or document that went through, whether or not it was changed.
#[derive(Default)]
pub struct Call<'a> {
    pub kind: CallKind,
    pub tool: &'a str,
    pub original: &'a str,
    pub original_tokens: usize,
    /// What the host would have shown, where that is not `original`.
    pub host_tokens: Option<usize>,
    /// What was shown instead or, in a dry run, would have been.
    pub replacement: Option<Replacement<'a>>,
    /// What Tokenless tells the model beside the result. It is a cost.
    pub note: Option<&'a str>,
    /// The tool call behind a result, by which a re-run is recognised.
    pub input: Option<&'a PostToolInput>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub enum CallKind {
    #[default]
    #[serde(rename = "compress-response")]
    Response,
    #[serde(rename = "compress-schema")]
    Schema,
    #[serde(rename = "compress-toon")]
    Toon,
}

pub struct Replacement<'a> {
    pub text: &'a str,
    pub tokens: usize,
    pub content_type: ContentType,
    pub techniques: &'a [Technique],
    /// The stashed original that it names.
    pub hash: Option<&'a Hash>,
}

impl Call<'_> {
    pub fn tally(&self) -> Tally {
        let before_tokens = self.host_tokens.unwrap_or(self.original_tokens).min(u32::MAX as usize) as i64;
        // Of a host's preview only the tokens are known, so its characters are taken in proportion.
        let chars = self.original.chars().count() as i64;
        let before_chars = (chars * before_tokens).checked_div(self.original_tokens as i64).unwrap_or(chars);
        let (view, note) = (self.replacement.as_ref(), self.note.unwrap_or_default());
        Tally {
            records: 1,
            before_chars,
            after_chars: view.map_or(before_chars, |view| view.text.chars().count() as i64)
                + note.chars().count() as i64,
            before_tokens,
            after_tokens: view.map_or(before_tokens, |view| view.tokens as i64) + tokenless_tokens::count(note) as i64,
            views: view.is_some().into(),
            ..Tally::default()
        }
    }
}

impl Engine {
    pub(crate) fn record(&self, who: &Attribution, call: &Call) {
        if !self.keeps_books(who) {
            return;
        }
        let tally = call.tally();
        if self.settings.sls_enabled && self.settings.compression_enabled {
            let _ = sls::append(&self.settings.sls_path, who, call, &tally);
        }
        if !self.settings.stats_enabled {
            return;
        }
        let (at, dry_run) = (now(), !self.settings.compression_enabled);
        let techniques = call.replacement.as_ref().map_or(&[][..], |view| view.techniques);
        let shown = call.replacement.as_ref().filter(|_| !dry_run);
        let hash = shown.and_then(|view| view.hash);
        let before = if hash.is_some() { "" } else { call.original };
        let exhibit = shown.and_then(|view| Exhibit::new(at, before, view.text, who.session_id.is_some()));
        let labels = Labels {
            at,
            dry_run,
            operation: name_of(&call.kind),
            agent: who.agent_id.clone(),
            tool: if call.tool.is_empty() { name_of(&call.kind) } else { call.tool.to_owned() },
            kind: kind_of(techniques),
            session: who.session_id.clone(),
        };
        let row = Row {
            labels,
            tally,
            bytes: (
                call.original.len() as i64,
                call.replacement.as_ref().map_or(call.original, |view| view.text).len() as i64,
            ),
            techniques: techniques.iter().map(name_of).collect::<Vec<_>>().join(" "),
            tool_use: who.tool_use_id.clone(),
            hash: hash.map(Hash::to_string),
            exhibit: None,
            context: call.input.and_then(|_| rerun::context(who)),
            print: hash.and(call.input).and_then(rerun::fingerprint),
        };
        self.journal
            .add(row, exhibit, self.batches, |earlier| call.input.is_some_and(|input| rerun::repeats(input, earlier)));
    }

    /// Records the stash's answer to a retrieval.
    pub(crate) fn record_served(&self, who: &Attribution, hash: &Hash, payload: &Result<String>) {
        if self.keeps_books(who) && self.settings.stats_enabled {
            let (outcome, tokens) = match payload {
                Ok(payload) => (Outcome::Hit, tokenless_tokens::count(payload)),
                Err(Error::Expired(_) | Error::NotFound(_)) => (Outcome::Miss, 0),
                Err(_) => (Outcome::Error, 0),
            };
            self.journal.flush();
            let _ = self.calls.served(who, hash, outcome, tokens);
        }
    }

    /// Records the result of a tool call that was a retrieval.
    pub(crate) fn record_shown(&self, who: &Attribution, input: &PostToolInput, tokens: usize) {
        if self.keeps_books(who) && self.settings.stats_enabled {
            let hashes: Vec<Hash> = match input.shell_line() {
                Some(line) => markers_in(line).take(MAX_RETRIEVALS).collect(),
                None => {
                    let arguments = input.arguments.iter().filter_map(|arguments| arguments.as_object()).flatten();
                    arguments.filter_map(|(_, value)| Hash::parse(value.as_str()?).ok()).take(1).collect()
                }
            };
            let outcome = if input.failed() { Outcome::Error } else { Outcome::Hit };
            self.journal.flush();
            let _ = self.calls.shown(who, &hashes, outcome, tokens.min(u32::MAX as usize));
        }
    }

    /// Whether this conversation keeps going back for what such views leave out.
    pub(crate) fn backs_off(&self, session: Option<&str>, techniques: &[Technique]) -> bool {
        let on_record = !self.rehearsal && self.settings.stats_enabled;
        on_record && session.is_some_and(|session| self.calls.backs_off(session, &kind_of(techniques)))
    }

    /// Every call keeps its session's originals alive, whatever is recorded of it.
    fn keeps_books(&self, who: &Attribution) -> bool {
        if !self.rehearsal {
            let session = who.session_id.as_deref();
            let _ =
                self.stash.tend(session, |since| self.settings.stats_enabled && self.calls.has_recent(session, since));
        }
        !self.rehearsal
    }
}

/// A view's kind is one of its techniques, so that the kinds add up to the total: the first that does more than tidy.
pub fn kind_of(techniques: &[Technique]) -> String {
    use Technique::*;
    let tidies = |technique: &&Technique| {
        matches!(
            technique,
            TerminalCleanup
                | LayoutCompaction
                | LineNumberPadding
                | SearchPathSharing
                | JsonCleanup
                | JsonSharing
                | Toon
                | TabularCompaction
                | SchemaCompression
        )
    };
    techniques.iter().find(|technique| !tidies(technique)).or(techniques.last()).map(name_of).unwrap_or_default()
}

/// The name that an enum's value has in JSON.
fn name_of(value: &impl Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        _ => String::new(),
    }
}
