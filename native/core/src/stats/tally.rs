//! The figures that add up over calls, and those that follow from them.

use std::ops::AddAssign;

use serde::ser::{Serialize, SerializeMap, Serializer};

/// Defines each figure once: as a field, a column of the statistics file and a JSON key.
macro_rules! tally {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct Tally { $($(#[$doc])* pub $name: i64,)* }

        impl Tally {
            pub(crate) const COLUMNS: &[&str] = &[$(stringify!($name)),*];

            pub(crate) fn read(row: &rusqlite::Row, first: usize) -> rusqlite::Result<Self> {
                let mut column = first - 1;
                Ok(Self { $($name: { column += 1; row.get(column)? },)* })
            }

            fn values(&self) -> impl Iterator<Item = i64> {
                [$(self.$name),*].into_iter()
            }
        }

        impl AddAssign<&Tally> for Tally {
            fn add_assign(&mut self, other: &Self) {
                $(self.$name = self.$name.saturating_add(other.$name);)*
            }
        }
    };
}

tally! {
    /// Calls, whether or not anything was saved. A retrieval is not one.
    records,
    before_chars,
    after_chars,
    /// What the host would have shown.
    before_tokens,
    after_tokens,
    /// Calls whose result was replaced.
    views,
    /// Views whose original was asked for.
    retrieved_views,
    /// Views whose call was repeated at once.
    rerun_views,
    retrieved_tokens,
    retrieve_hits,
    retrieve_misses,
    retrieve_errors,
}

impl Tally {
    pub fn tokens_saved(&self) -> i64 {
        self.before_tokens - self.after_tokens
    }

    pub fn net_tokens_saved(&self) -> i64 {
        self.tokens_saved() - self.retrieved_tokens
    }

    pub fn net_percent(&self) -> f64 {
        percent(self.net_tokens_saved(), self.before_tokens)
    }
}

pub fn percent(part: i64, whole: i64) -> f64 {
    if whole == 0 { 0.0 } else { 100.0 * part as f64 / whole as f64 }
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        Self::COLUMNS.iter().zip(self.values()).try_for_each(|(name, value)| map.serialize_entry(name, &value))?;
        let chars_saved = self.before_chars - self.after_chars;
        map.serialize_entry("chars_saved", &chars_saved)?;
        map.serialize_entry("tokens_saved", &self.tokens_saved())?;
        map.serialize_entry("net_tokens_saved", &self.net_tokens_saved())?;
        map.serialize_entry("chars_saved_percent", &percent(chars_saved, self.before_chars))?;
        map.serialize_entry("tokens_saved_percent", &percent(self.tokens_saved(), self.before_tokens))?;
        map.serialize_entry("net_tokens_saved_percent", &self.net_percent())?;
        map.end()
    }
}
