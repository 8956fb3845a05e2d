//! Turns a compressor's proposal into the text that the model reads. The promises about size and loss are kept here:
//! a view is used only if it is smaller with its notice, and only after its original is safely stored.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tokenless_tokens::count;

use crate::Engine;
use crate::compress::scan;
use crate::marker::Hash;
use crate::protocol::{ContentType, Disposition, Recovery};
use crate::view::{Part, Sight, View};

/// Where the host would show only a preview, a view of this size may save the agent a second call.
const SPILL_BUDGET: usize = 2000;

/// A view that leaves something out must save this many tokens more than one that does not.
const MIN_GAIN_FOR_LOSS: usize = 12;

/// A view is not compared with the lossless one if it saves a quarter, or if memory took out this many times the bytes
/// that declare its gaps.
const CLEAR_WIN: (usize, usize) = (3, 4);
const CLEAR_RECALL: usize = 4;

/// Hosts cut a tool result of about this size, so the notice of a larger original suggests asking for a part.
const LARGE_ORIGINAL: usize = 25_000;

/// After this long, a host has stopped waiting.
const DEADLINE: Duration = Duration::from_secs(8);

/// An original, and the conditions under which a view may stand in for it.
pub struct Slot<'a> {
    pub original: &'a str,
    /// Its tokens, once they are counted.
    pub counted: OnceLock<usize>,
    /// The tokens of what the host would show by itself, where that is not the original.
    pub preview_tokens: Option<usize>,
    pub max_chars: Option<usize>,
    pub recovery: &'a Recovery,
    pub session: Option<&'a str>,
}

pub struct Delivery {
    pub view: View,
    pub text: String,
    pub tokens: usize,
    /// Names the original, if the view leaves anything out.
    pub hash: Option<Hash>,
}

/// `propose` is told whether its view may leave things out. The error says why the original must do.
pub fn deliver(engine: &Engine, slot: &Slot, propose: impl Fn(bool) -> Option<View>) -> Result<Delivery, Disposition> {
    let started = Instant::now();
    let may_omit = !engine.settings.lossless_only;
    let lossless = || propose(false).filter(View::is_lossless).and_then(|view| slot.fit(view));
    let fullest = match may_omit {
        true => propose(true).ok_or(Disposition::NoSavings)?,
        false => return lossless().ok_or(Disposition::NoSavings),
    };
    if fullest.is_lossless() {
        return slot.fit(fullest).ok_or(Disposition::NoSavings);
    }
    if matches!(slot.recovery, Recovery::None {}) {
        return lossless().ok_or(Disposition::RecoverabilityUnavailable);
    }
    if engine.backs_off(slot.session, &fullest.techniques) {
        return lossless().ok_or(Disposition::NoSavings);
    }
    let Some(lossy) = slot.fit(fullest) else { return lossless().ok_or(Disposition::NoSavings) };
    if !slot.is_clear_win(&lossy) {
        let rival = lossless();
        if lossy.tokens + MIN_GAIN_FOR_LOSS > rival.as_ref().map_or(slot.original_tokens(), |rival| rival.tokens) {
            return rival.ok_or(Disposition::NoSavings);
        }
    }
    if started.elapsed() > DEADLINE {
        return Err(Disposition::Timeout);
    }
    match &lossy.hash {
        Some(hash) if engine.keep(hash, slot.original, slot.session).is_ok() => Ok(lossy),
        _ => lossless().ok_or(Disposition::RecoverabilityUnavailable),
    }
}

impl Slot<'_> {
    pub fn original_tokens(&self) -> usize {
        *self.counted.get_or_init(|| count(self.original))
    }

    /// What the host would show by itself.
    pub fn host_tokens(&self) -> usize {
        self.preview_tokens.unwrap_or_else(|| self.original_tokens())
    }

    /// Whether the model reads all of the original when no view stands in for it.
    pub fn shows_original_whole(&self) -> bool {
        self.host_tokens() >= self.original_tokens() && self.has_room_for(self.original)
    }

    /// Whether a view that leaves something out is surely smaller than one that does not.
    fn is_clear_win(&self, Delivery { view, text, tokens, .. }: &Delivery) -> bool {
        let recalled_bytes = || {
            let lines = scan::lines(self.original).zip(&view.shown).filter(|(_, sight)| **sight == Sight::Recalled);
            lines.map(|(line, _)| line.trim_ascii().len()).sum::<usize>()
        };
        let shown_bytes = view.parts.iter().map(|part| if let Part::Text(text) = part { text.len() } else { 0 });
        tokens * CLEAR_WIN.1 <= self.original_tokens() * CLEAR_WIN.0
            || recalled_bytes() >= (text.len() - shown_bytes.sum::<usize>()) * CLEAR_RECALL
    }

    fn has_room_for(&self, text: &str) -> bool {
        self.max_chars.is_none_or(|max| text.len() <= max || text.encode_utf16().nth(max).is_none())
    }

    /// Words a view, and accepts it if it is smaller than what the host would show and the host will show all of it.
    pub fn fit(&self, view: View) -> Option<Delivery> {
        let hash = (!view.is_lossless()).then(|| Hash::of(self.original));
        let text = view.word(hash.as_ref().and_then(|hash| self.way_back(hash, view.content_type)).as_deref());
        if !self.has_room_for(&text) {
            return None;
        }
        let tokens = count(&text);
        let spilled = self.host_tokens() < self.original_tokens();
        let fits = tokens < self.host_tokens() || spilled && tokens <= SPILL_BUDGET && tokens < self.original_tokens();
        fits.then_some(Delivery { view, text, tokens, hash })
    }

    fn way_back(&self, hash: &Hash, content_type: ContentType) -> Option<String> {
        let way_back = hash.way_back(self.recovery)?;
        Some(match self.recovery {
            _ if self.original.len() <= self.max_chars.unwrap_or(usize::MAX).min(LARGE_ORIGINAL) => way_back,
            Recovery::Tool { .. } if content_type == ContentType::Json => format!("{way_back} with path"),
            _ if content_type == ContentType::Json => format!("{way_back} with --path JSONPATH"),
            Recovery::Tool { .. } => format!("{way_back} with lines or grep"),
            _ => format!("{way_back} with --lines A-B or --grep REGEX"),
        })
    }
}
