//! A report as one HTML page. It has no script and may load nothing, and all text from outside passes `escape`.

use std::fmt::{self, Write as _};
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use jiff::civil::Date;
use tokenless_core::replay::Example;
use tokenless_core::stats::{Breakdown, percent};

use super::table::{Column, Table};
use super::{CAVEAT, Report, share};
use crate::failure::{Failure, Outcome};
use crate::terminal::{counted, grouped, visible};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tokenless report</title>"#;

/// The chart covers at most this many days, up to the last with any output.
const MAX_DAYS: usize = 90;

/// A longer text is cut.
const MAX_TEXT_CHARS: usize = 40_000;

impl Report<'_> {
    /// Writes the page to a file that only its owner can read, or to `out` if the path is `-`.
    pub fn save(&self, path: &Path, out: &mut impl Write) -> Outcome {
        let mut page = String::new();
        self.page(&mut page).expect("writing to a string cannot fail");
        if path == Path::new("-") {
            return Ok(out.write_all(page.as_bytes())?);
        }
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let written = options.write(true).create(true).truncate(true).open(path);
        written
            .and_then(|mut file| file.write_all(page.as_bytes()))
            .map_err(|error| Failure::Other(format!("cannot write {}: {error}", path.display())))?;
        Ok(writeln!(std::io::stderr(), "Wrote {}", path.display())?)
    }

    fn page(&self, page: &mut String) -> fmt::Result {
        writeln!(page, "{HEAD}\n<style>\n{}</style>\n<main>", include_str!("page.css"))?;
        let (verb, share, end) = (self.verb, self.summary.tool_output.net_percent(), self.headline_end());
        writeln!(page, "<header><p class=brand>Tokenless</p><h1>{verb} <b>{share:.1}%</b> <span>{end}</span></h1>")?;
        writeln!(page, "<p>{}</p></header>", escape(&self.basis.join(" "), ""))?;
        chart(page, &self.summary.by_day)?;
        page.push_str("<div class=tables>\n");
        self.tables().try_for_each(|it| table(page, it))?;
        page.push_str("</div>\n");
        if !self.examples.is_empty() {
            page.push_str("<section><h2>Before and after</h2>\n");
            self.examples.iter().enumerate().try_for_each(|(rank, it)| example(page, it, rank == 0))?;
            page.push_str("</section>\n");
        }
        writeln!(page, "<footer>{CAVEAT}</footer>\n</main>\n</html>")
    }
}

/// One column for each day, idle ones too.
fn chart(page: &mut String, by_day: &Breakdown) -> fmt::Result {
    let mut dates = by_day.keys().filter_map(|day| day.parse::<Date>().ok());
    let Some(first) = dates.next() else { return Ok(()) };
    let backwards = std::iter::successors(Some(dates.next_back().unwrap_or(first)), |day| day.yesterday().ok());
    let mut days: Vec<_> =
        backwards.take_while(|day| *day >= first).take(MAX_DAYS).map(|day| day.to_string()).collect();
    days.reverse();
    let tally = |day: &String| by_day.get(day).copied().unwrap_or_default();
    let peak = days.iter().map(|day| tally(day).before_tokens).max().unwrap_or(0);
    writeln!(page, "<section><h2>Tool output by day</h2>")?;
    writeln!(page, "<p class=legend><i class=saved></i>Saved <i></i>Read by the model</p>")?;
    writeln!(page, "<p class=axis>{}</p>", counted(peak, "token"))?;
    writeln!(page, "<div class=chart role=img aria-label=\"Tokens saved and read on each day\">")?;
    for day in &days {
        let (tokens, saved) = (tally(day).before_tokens, tally(day).net_tokens_saved());
        let title = format!("{day}: {} of {} saved", grouped(saved), counted(tokens, "token"));
        writeln!(page, "<div title=\"{title}\">{}</div>", bar("height", tokens, saved, peak))?;
    }
    let last = days.last().filter(|_| days.len() > 1).map_or("", String::as_str);
    writeln!(page, "</div><p class=axis><span>{}</span><span>{last}</span></p></section>", days[0])
}

fn bar(side: &str, tokens: i64, saved: i64, peak: i64) -> String {
    let (whole, part) = (percent(tokens, peak), percent(saved.max(0), tokens));
    format!("<i class=bar style=\"{side}:{whole:.1}%\"><i class=saved style=\"{side}:{part:.1}%\"></i></i>")
}

fn table(page: &mut String, table: &Table) -> fmt::Result {
    let class = |column: &Column| match column {
        Column::Text(_) => "text",
        Column::Figure(_) => "figure",
        Column::Detail(_) => "figure detail",
    };
    let is_wide = table.columns.len() != 5;
    write!(page, "<section{}><table><thead><tr>", if is_wide { " class=wide" } else { "" })?;
    for column in &table.columns {
        write!(page, "<th scope=col class=\"{}\">{}</th>", class(column), column.heading())?;
    }
    page.push_str("</tr></thead><tbody>\n");
    let peak = table.rows.iter().filter_map(|row| Some(row.bar?.0)).max().unwrap_or(0);
    for row in &table.rows {
        let mut drawing = row.bar.map(|(tokens, saved)| bar("width", tokens, saved, peak));
        page.push_str("<tr>");
        for (cell, column) in row.cells.iter().zip(&table.columns) {
            let (text, drawing) = (escape(cell, ""), drawing.take().unwrap_or_default());
            write!(page, "<td class=\"{}\">{text}{drawing}</td>", class(column))?;
        }
        page.push_str("</tr>\n");
    }
    writeln!(page, "</tbody></table></section>")
}

fn example(page: &mut String, example: &Example, open: bool) -> fmt::Result {
    let Example { tool_name, subject, before_tokens, after_tokens, .. } = example;
    let (tool, subject) = (escape(tool_name, ""), escape(subject, ""));
    let saved = share(before_tokens - after_tokens, *before_tokens);
    write!(page, "<details{}><summary>{tool} <code>{subject}</code> ", if open { " open" } else { "" })?;
    write!(page, "<b>{saved} saved</b></summary><div class=pair>")?;
    for (side, tokens, text) in
        [("Before", before_tokens, &example.before_text), ("After", after_tokens, &example.after_text)]
    {
        let end = text.char_indices().nth(MAX_TEXT_CHARS).map_or(text.len(), |(at, _)| at);
        let cut = if end < text.len() { ", shown here in part" } else { "" };
        // A browser drops one line break after `<pre>`.
        let (tokens, text) = (counted(*tokens, "token"), escape(&text[..end].replace("\r\n", "\n"), "\n\t"));
        write!(page, "<div><h3>{side}: {tokens}{cut}</h3><pre tabindex=0>\n{text}</pre></div>")?;
    }
    writeln!(page, "</div></details>")
}

fn escape(text: &str, keep: &str) -> String {
    visible(text, keep).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
