//! Context memory: what each conversation has been shown, so that the same lines are not sent twice.
//!
//! It lives in this process only, so whatever goes wrong leaves it empty rather than stale. `call` describes a tool
//! call, `context` holds one conversation's lines and decides when to back off, and `fold` writes the notes.

mod call;
mod context;
mod fold;

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use self::call::{Call, Title, lines_of};
use self::context::Context;
pub use self::context::MAX_IDLE;
use crate::categories::Category;
use crate::command::ShellLine;
use crate::compress::Content;
use crate::compress::doc::Doc;
use crate::compress::scan::split_folder;
use crate::lock;
use crate::protocol::{Attribution, PostToolInput};
use crate::view::Sight;

/// The least recently used context beyond this many is forgotten.
const MAX_CONTEXTS: usize = 32;

#[derive(Default)]
pub struct Memory {
    /// The most recently used is last.
    contexts: Mutex<Vec<(Attribution, Arc<Mutex<Context>>)>>,
}

/// One call's use of its context. The context is locked only for a moment at a time, so calls can overlap.
pub struct Visit<'a> {
    context: Arc<Mutex<Context>>,
    input: &'a PostToolInput,
    /// The end of what the context held when the call began. Anything later ran beside it.
    horizon: usize,
}

/// A visit whose result has text that memory can fold and keep.
pub struct Recall<'a> {
    visit: Visit<'a>,
    call: Call<'a>,
}

impl Memory {
    /// Without a session id, callers cannot be told apart and nothing is remembered.
    pub fn visit<'a>(&self, who: &Attribution, input: &'a PostToolInput, category: Category) -> Option<Visit<'a>> {
        who.session_id.as_ref()?;
        let context = self.context(who);
        let mut locked = lock(&context);
        locked.begin(input.batch.as_deref(), SystemTime::now());
        if category == Category::Edit {
            locked.note_edit(split_folder(input.file_argument().unwrap_or_default()).1, input.failed());
        }
        let horizon = locked.end();
        drop(locked);
        Some(Visit { context, input, horizon })
    }

    fn context(&self, who: &Attribution) -> Arc<Mutex<Context>> {
        let mut contexts = lock(&self.contexts);
        let is_own = |known: &Attribution| {
            known.session_id == who.session_id && known.context_id == who.context_id && known.agent_id == who.agent_id
        };
        let entry = match contexts.iter().rposition(|(known, _)| is_own(known)) {
            Some(at) => contexts.remove(at),
            None => (who.clone(), Arc::default()),
        };
        if contexts.len() == MAX_CONTEXTS {
            contexts.remove(0);
        }
        let context = entry.1.clone();
        contexts.push(entry);
        context
    }

    /// A call that is still running keeps the old context, and what it adds there is never seen again.
    pub fn reset(&self, who: &Attribution) {
        let is_meant = |known: &Attribution| {
            (who.session_id.is_none() || known.session_id == who.session_id)
                && (who.context_id.is_none() || known.context_id == who.context_id)
        };
        lock(&self.contexts).retain(|(known, _)| !is_meant(known));
    }
}

impl<'a> Visit<'a> {
    pub fn with_text(self, content: Content, shell: &'a ShellLine) -> Recall<'a> {
        Recall { call: Call::new(self.input, content, shell), visit: self }
    }

    /// Ends the visit by moving the window on. The call's arguments fill the conversation too, at about four bytes a
    /// token.
    pub fn pass(&self, tokens: usize) {
        fn bytes(value: &serde_json::Value) -> usize {
            match value {
                serde_json::Value::String(text) => text.len(),
                serde_json::Value::Array(items) => items.iter().map(bytes).sum(),
                serde_json::Value::Object(fields) => fields.values().map(bytes).sum(),
                _ => 0,
            }
        }
        lock(&self.context).advance(tokens.saturating_add(self.input.arguments.as_ref().map_or(0, bytes) / 4));
    }
}

impl Recall<'_> {
    pub fn is_wanted(&self) -> bool {
        lock(&self.visit.context).is_wanted(&self.call)
    }

    pub fn fold(&self, doc: &mut Doc) {
        if let Some(text) = self.call.written() {
            // What the agent typed stands in the call itself, right above this result.
            let mut typed = Context::default();
            let lines = lines_of(text, Content::File { numbered: false });
            typed.add(Title::new("the text that this call wrote"), None, &lines, |_| Sight::Shown);
            fold::fold(doc, &self.call, &typed, typed.end());
        }
        fold::fold(doc, &self.call, &lock(&self.visit.context), self.visit.horizon);
    }

    /// Ends the visit. `sight` says which lines the model was shown; `None` is all of them.
    pub fn remember(self, sight: Option<&[Sight]>, tokens: usize) {
        lock(&self.visit.context).remember(&self.call, sight);
        self.visit.pass(tokens);
    }
}
