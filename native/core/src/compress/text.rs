//! The order in which the line-based compressors run on each kind of text.
//!
//! First comes what decides which lines are needed, then context memory, and last what changes only the layout of the
//! lines that are left.

use bumpalo::Bump;

use super::doc::Doc;
use super::{
    Content, Input, code_frames, columns, diagnostics, drawing, folders, git, logs, messages, numbering, progress,
    repeats, root, scan, search, series, source, terminal, traces,
};
use crate::command::Source;
use crate::protocol::ContentType;
use crate::view::View;

/// A text of more lines than this is left alone: the working copy would outgrow the text many times over.
const MAX_LINES: usize = 2_000_000;

pub fn compress(input: &Input) -> Option<View> {
    if input.text.len() > MAX_LINES && scan::line_count(input.text) > MAX_LINES {
        return None;
    }
    let arena = Bump::new();
    let mut doc = Doc::new(input.text, input.may_omit);
    match input.content {
        Content::File { numbered } => file(&mut doc, input, numbered),
        Content::EditEcho => file(&mut doc, input, true),
        Content::Search => matches(&mut doc, input, &arena),
        Content::Listing => listing(&mut doc, input, &arena),
        Content::Output => output(&mut doc, input, &arena),
    }
    doc.into_view()
}

fn file(doc: &mut Doc, input: &Input, numbered: bool) {
    doc.content_type = ContentType::FileContent;
    git::protect_diffs(doc, input);
    doc.keep_exact(doc.all());
    recall(doc, input);
    if numbered {
        numbering::unpad(doc, input.shell.numbers_lines && input.shell.sources.len() == 1);
    }
}

fn matches<'a>(doc: &mut Doc<'a>, input: &Input, arena: &'a Bump) {
    doc.content_type = ContentType::SearchResults;
    if input.shell.programs.iter().any(|program| program.args.iter().any(|arg| arg == "--color=always")) {
        terminal::strip_escapes(doc, arena);
    }
    git::protect_diffs(doc, input);
    let rows = search::rows(|at| doc.text(at), doc.all().end, true);
    recall(doc, input);
    search::crop_minified(doc, &rows, &input.shell.patterns);
    search::share_text(doc, &rows);
    if input.settings.search_path_sharing_enabled {
        match rows.iter().all(Option::is_none) && input.shell.programs.is_empty() {
            // A search tool can be asked for the names of the files alone.
            true => folders::share_in_listings(doc, false),
            false => search::share_paths(doc, &rows),
        }
    }
}

fn listing<'a>(doc: &mut Doc<'a>, input: &Input, arena: &'a Bump) {
    terminal::strip_escapes(doc, arena);
    terminal::resolve_returns(doc);
    layout(doc, input);
}

fn output<'a>(doc: &mut Doc<'a>, input: &Input, arena: &'a Bump) {
    git::protect_diffs(doc, input);
    if input.has("\x1b") {
        terminal::strip_escapes(doc, arena);
        git::protect_diffs(doc, input);
    }
    source::protect(doc, input);
    let searches = input.shell.sources.iter().any(|source| matches!(source, Source::Search { .. }));
    let rows = if searches { search::rows(|at| doc.text(at), doc.all().end, false) } else { Vec::new() };
    (0..rows.len()).filter(|&at| rows[at].is_some()).for_each(|at| doc.keep_exact(at..at + 1));
    git::compact(doc, input);
    if input.has("\r") {
        terminal::resolve_returns(doc);
    }

    input.rules.apply(doc, input.shell);
    if doc.may_omit {
        logs::sample(doc, input);
        if !input.shell.picks_lines {
            progress::fold(doc);
        }
        traces::fold(doc);
        code_frames::trim(doc);
    }
    diagnostics::group(doc);
    if doc.may_omit {
        repeats::fold(doc);
        doc.settle();
        recall(doc, input);
    }

    search::share_text(doc, &rows);
    if input.settings.search_path_sharing_enabled {
        search::share_paths(doc, &rows);
        diagnostics::share_paths(doc);
    }
    layout(doc, input);
    series::share(doc);
    messages::share(doc);
    root::abbreviate(doc);
}

fn layout(doc: &mut Doc, input: &Input) {
    drawing::simplify(doc);
    columns::squeeze(doc);
    if input.settings.search_path_sharing_enabled {
        folders::share_in_listings(doc, input.content == Content::Listing);
    }
}

fn recall(doc: &mut Doc, input: &Input) {
    if let Some(recall) = input.recall {
        recall.fold(doc);
    }
}
