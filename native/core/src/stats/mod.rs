//! Statistics: what each call saved or cost, and the questions that can be asked about it.
//!
//! `record` takes a call in and hands it to the `journal` and to `sls`. [`Stats`] answers queries with the
//! serialisable types of this module, whose JSON is what the command line prints.

mod diff;
mod journal;
mod query;
mod record;
mod rerun;
mod sls;
mod summary;
mod tally;

pub use self::diff::{Chain, Diff, DiffLine, DiffOptions, DiffScope, Hunk, LineKind, Sizes, Sort, Stage, TextDiff};
pub(crate) use self::journal::Journal;
pub use self::journal::settle;
pub use self::query::{Comparison, Filter, Mode, Record, Shown, Stats};
pub(crate) use self::record::{Call, CallKind, Replacement, kind_of};
pub(crate) use self::summary::Adder;
pub use self::summary::{Breakdown, Net, Summary};
pub use self::tally::{Tally, percent};

fn as_text<S: serde::Serializer>(time: &jiff::Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(time)
}
