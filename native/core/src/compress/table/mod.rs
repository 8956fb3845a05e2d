//! CSV and TSV: every row without needless quotes or, of a large table, the rows that `sample` chooses.

mod read;

use tokenless_tokens::count;

use self::read::Table;
use super::Input;
use super::sample::{self, Cell, Survey};
use crate::protocol::{ContentType, Technique};
use crate::view::{Amount, Gap, Part, View};

/// A whole table that is this much smaller than its source is preferred to a sample, up to what hosts show whole.
const GOOD_PERCENT: usize = 15;
const MAX_PREFERRED_BYTES: usize = 25_000;

/// A sample whose rows take more than this to list is too scattered to be one.
const MAX_RANGES_BYTES: usize = 1024;

/// Gives nothing if the text is no table.
pub fn compress(input: &Input) -> Option<View> {
    let text = input.text;
    let has_padding = memchr::memchr2(b'"', b'\r', text.as_bytes()).is_some();
    if !has_padding && (!input.may_omit || text.len() <= sample::SMALL_TOKENS) {
        return None;
    }
    // Git's lists have tabs and no labels, and every line of them counts.
    let table = (!input.shell.runs("git")).then(|| Table::read(text))??;
    let whole = [table.before, &table.text, table.after].concat();
    let is_good = || whole.len() <= MAX_PREFERRED_BYTES && count(&whole) * 100 <= count(text) * (100 - GOOD_PERCENT);
    let may_sample = input.may_omit && table.rows() > sample::BUDGET && !sample::is_small(&whole) && !is_good();
    match may_sample.then(|| sampled(&table)).flatten() {
        Some(parts) => Some(View::of_parts(ContentType::Tabular, vec![Technique::TabularRowReduction], parts)),
        None => Some(View::of_text(ContentType::Tabular, Technique::TabularCompaction, whole)),
    }
}

fn sampled(table: &Table) -> Option<Vec<Part>> {
    let mut survey = Survey::new(table.rows());
    let fields: Vec<_> = table.labels().map(|label| survey.column(label)).collect();
    for row in 0..table.rows() {
        for (&field, cell) in fields.iter().zip(table.cells(row)) {
            survey.add(row, field, if cell.trim().is_empty() { Cell::Empty } else { Cell::Text(cell.trim()) });
        }
    }
    let selection = survey.sample();
    let ranges = selection.ranges(1);
    if !selection.is_worthwhile() || ranges.len() > MAX_RANGES_BYTES {
        return None;
    }
    let mut text = [table.before, table.header()].concat();
    text.extend(selection.rows.iter().map(|&row| table.line(row)));
    let (shown, total) = (selection.rows.len(), table.rows());
    let detail = format!("shown are {shown} of {total}, data rows {ranges}{}", selection.summary);
    let gap = Gap { what: vec![Amount::new(total - shown, "more rows")], place: None, detail: Some(detail) };
    Some(vec![Part::Text(text), Part::Gap(gap), Part::Text(format!("\n{}", table.after))])
}
