//! A table of text, and its layout on a terminal.

use std::io::{self, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal::{Brush, visible};

/// A longer cell is cut, so that one name cannot push the figures off the screen.
const MAX_WIDTH: usize = 48;

pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy)]
pub enum Column {
    Text(&'static str),
    Figure(&'static str),
    /// A figure that a narrow page can do without.
    Detail(&'static str),
}

pub struct Row {
    pub cells: Vec<String>,
    /// Its tokens and the part of them saved, for a page to draw.
    pub bar: Option<(i64, i64)>,
}

impl Column {
    pub fn heading(self) -> &'static str {
        let (Self::Text(heading) | Self::Figure(heading) | Self::Detail(heading)) = self;
        heading
    }
}

impl Table {
    pub fn new(columns: &[Column], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self { columns: columns.to_vec(), rows: rows.into_iter().map(|cells| Row { cells, bar: None }).collect() }
    }

    pub fn print(&self, out: &mut impl Write, brush: Brush) -> io::Result<()> {
        let headings = self.columns.iter().map(|column| column.heading().to_owned()).collect();
        let rows = self.rows.iter().map(|row| row.cells.iter().map(|cell| fit(cell)).collect());
        let lines: Vec<Vec<String>> = std::iter::once(headings).chain(rows).collect();
        let widths: Vec<usize> =
            (0..self.columns.len()).map(|at| lines.iter().map(|cells| cells[at].width()).max().unwrap_or(0)).collect();
        for (number, cells) in lines.iter().enumerate() {
            let padded = cells.iter().zip(&self.columns).zip(&widths).map(|((cell, column), width)| {
                let padding = " ".repeat(width - cell.width());
                if let Column::Text(_) = column { format!("{cell}{padding}") } else { padding + cell }
            });
            let line = padded.collect::<Vec<_>>().join("  ");
            let line = line.trim_end();
            writeln!(out, "{}", if number == 0 { brush.bold(line) } else { line.to_owned() })?;
        }
        Ok(())
    }
}

fn fit(cell: &str) -> String {
    let cell = visible(cell, "");
    if cell.width() <= MAX_WIDTH {
        return cell;
    }
    let mut width = 0;
    let start = cell.chars().take_while(|c| {
        width += c.width().unwrap_or(0);
        width < MAX_WIDTH
    });
    start.chain(['…']).collect()
}
