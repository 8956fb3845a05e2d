//! Recognises a table: a row of labels, and at least two rows of its width with one delimiter and sound quoting.
//!
//! Logs, prose and source code hold commas and tabs too, so any doubt means that the text is no table.

use csv::{ReaderBuilder, StringRecord};

const DELIMITERS: [u8; 3] = [b',', b'\t', b';'];

/// Lines that may stand before the labels, such as a title or response headers, and after the last row.
const MAX_BEFORE: usize = 30;
const MAX_AFTER: usize = 5;

/// A label has no more characters and words than these, and a row of them no more bytes.
const MAX_LABEL: (usize, usize) = (64, 7);
const MAX_HEADER_BYTES: usize = 32 << 10;

pub struct Table<'a> {
    pub before: &'a str,
    pub after: &'a str,
    /// The labels and the rows, each with a line feed and only the quotes that it needs.
    pub text: String,
    /// Where each of those ends.
    ends: Vec<usize>,
    /// All cells, row after row.
    cells: StringRecord,
    width: usize,
}

impl<'a> Table<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut start = 0;
        let mut previous = "";
        let line_end = if text.contains('\n') { '\n' } else { '\r' };
        for line in text.split_inclusive(line_end).take(MAX_BEFORE) {
            let is_header = |&delimiter: &u8| {
                // After a full line of the same width, this one is a row of a table without labels.
                let cells =
                    |line: &str| line.trim_end().split(char::from(delimiter)).filter(|it| !it.is_empty()).count();
                line.len() <= MAX_HEADER_BYTES && cells(line) > cells(previous).max(1) && may_be_labels(line, delimiter)
            };
            let mut tables = DELIMITERS.into_iter().filter(is_header).filter_map(|it| Self::read_at(text, start, it));
            if let Some(table) = tables.next() {
                return tables.next().is_none().then_some(table);
            }
            start += line.len();
            previous = if line.trim().is_empty() { "" } else { line };
        }
        None
    }

    fn read_at(text: &'a str, start: usize, delimiter: u8) -> Option<Self> {
        let (before, mut rest) = text.split_at(start);
        let mut reader =
            ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(rest.as_bytes());
        let mut table =
            Self { before, after: "", text: String::new(), ends: Vec::new(), cells: StringRecord::new(), width: 0 };
        let (mut record, mut has_nulls) = (StringRecord::new(), false);
        while reader.read_record(&mut record).ok()? {
            if table.width == 0 {
                table.width = Some(record.len()).filter(|_| are_labels(&record))?;
                has_nulls = has_bare_empty_cell(rest, delimiter);
            }
            if record.len() == 1 && record[0].trim().is_empty() {
                rest = rest.trim_start_matches(['\r', '\n']).strip_prefix(&record[0])?;
                continue;
            }
            if record.len() != table.width {
                break;
            }
            rest = table.add(&record, rest.trim_start_matches(['\r', '\n']), char::from(delimiter), has_nulls)?;
        }
        table.after = rest.trim_start_matches(['\r', '\n']);
        let is_most = table.after.lines().nth(MAX_AFTER).is_none() && (start + rest.len()) * 2 < text.len();
        (table.ends.len() > 2 && is_most && table.labels_differ_from_rows()).then_some(table)
    }

    /// Gives the source after the record. The reader forgives stray quotes by changing cells, so each cell must be
    /// found in the source, as it is or properly quoted.
    fn add(&mut self, record: &StringRecord, mut source: &'a str, delimiter: char, has_nulls: bool) -> Option<&'a str> {
        for (nth, cell) in record.iter().enumerate() {
            if nth > 0 {
                source = source.strip_prefix(delimiter)?;
                self.text.push(delimiter);
            }
            let mut written = cell;
            if let Some(inside) = source.strip_prefix('"') {
                let after = inside.strip_prefix(&cell.replace('"', "\"\""))?.strip_prefix('"')?;
                let is_special = cell.contains([delimiter, '"', '\r', '\n', '\u{feff}']) || cell.trim() != cell;
                if is_special || cell.is_empty() && has_nulls {
                    written = &source[..source.len() - after.len()];
                }
                source = after;
            } else {
                source = source.strip_prefix(cell)?;
            }
            self.text.push_str(written);
            self.cells.push_field(cell);
        }
        self.text.push('\n');
        self.ends.push(self.text.len());
        (source.is_empty() || source.starts_with(['\r', '\n'])).then_some(source)
    }

    /// In `ok<TAB>package<TAB>cached` the first line is a row like the others. In prose, a space follows each comma.
    fn labels_differ_from_rows(&self) -> bool {
        let first_rows = || (0..self.rows().min(20)).map(|row| self.cells(row));
        let repeats = |(label, cell): (&str, &str)| !label.is_empty() && label == cell;
        let is_prose = |cell: &str| cell.starts_with(' ') && cell.trim().parse::<f64>().is_err();
        first_rows().filter_map(|row| self.labels().zip(row).find(|&pair| repeats(pair))).count() * 4
            <= self.rows().min(20)
            && !first_rows().all(|row| row.skip(1).all(is_prose))
    }

    pub fn rows(&self) -> usize {
        self.ends.len() - 1
    }

    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().take(self.width)
    }

    pub fn cells(&self, row: usize) -> impl Iterator<Item = &str> {
        ((row + 1) * self.width..(row + 2) * self.width).map(|nth| &self.cells[nth])
    }

    pub fn header(&self) -> &str {
        &self.text[..self.ends[0]]
    }

    pub fn line(&self, row: usize) -> &str {
        &self.text[self.ends[row]..self.ends[row + 1]]
    }
}

/// A database writes null as nothing and an empty string as two quotes.
fn has_bare_empty_cell(text: &str, delimiter: u8) -> bool {
    let is_edge = |byte| byte == delimiter || byte == b'\r' || byte == b'\n';
    let bytes = text.as_bytes();
    memchr::memchr_iter(delimiter, bytes)
        .any(|at| at == 0 || is_edge(bytes[at - 1]) || bytes.get(at + 1).is_none_or(|&next| is_edge(next)))
}

/// A look at the line that spares most texts the reader.
fn may_be_labels(line: &str, delimiter: u8) -> bool {
    let mut cells = line.split(char::from(delimiter));
    cells.find(|cell| !is_label(cell)).is_none_or(|first_odd| first_odd.starts_with('"'))
}

fn are_labels(record: &StringRecord) -> bool {
    let is_word = |label: &&str| label.trim_start_matches([' ', '_', '#']).starts_with(char::is_alphabetic);
    // Years may label columns, but not all of them.
    record.len() > 1 && record.iter().all(is_label) && record.iter().any(|label| is_word(&label))
}

/// Words, perhaps with a unit: no sentence, expression, number, digest, time or path.
fn is_label(label: &str) -> bool {
    let label = label.trim();
    let is_plain = |it: char| !it.is_ascii() || it.is_ascii_alphanumeric() || " _-./%$#&'?()[]*+,;:@\n\r".contains(it);
    let is_time = label.as_bytes().windows(2).any(|pair| pair[0] == b':' && pair[1].is_ascii_digit());
    let is_number = label.parse::<f64>().is_ok_and(|it| it.is_finite() && !(1800.0..2200.0).contains(&it));
    label.chars().count() <= MAX_LABEL.0
        && label.split_whitespace().count() <= MAX_LABEL.1
        && label.chars().all(is_plain)
        && label.matches(['(', '[']).count() == label.matches([')', ']']).count()
        && label.matches('/').count() < 2
        && !label.contains(": ")
        && !label.ends_with(';')
        && label.bytes().filter(u8::is_ascii_digit).count() <= 8
        && !is_number
        && !is_time
}
