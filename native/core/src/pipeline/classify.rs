//! Whether a tool result may be compressed at all, and what kind of content it is.

use crate::Engine;
use crate::categories::Category;
use crate::command::{ShellLine, Source};
use crate::compress::Content;
use crate::protocol::{ContentOrigin, OutputOptimization, PostToolInput, ResultKind, Status};

/// Shorter results are left alone.
const MIN_CHARS: usize = 200;

pub enum Class {
    /// An original that the agent has just asked for.
    Retrieval,
    /// Not to be touched.
    Exempt,
    Compressible(Content, ShellLine),
}

pub fn classify(engine: &Engine, input: &PostToolInput) -> Class {
    let category = engine.categories.of(&input.tool_name);
    let is_shell = category == Category::Shell || input.content_origin == ContentOrigin::CommandOutput;
    let command = input.shell_line().filter(|_| is_shell || input.command.is_some());
    let exempt = !input.capabilities.replace_output
        || input.content.chars().nth(MIN_CHARS - 1).is_none()
        || matches!(input.status, Status::Interrupted | Status::Denied)
        || input.output_optimization != OutputOptimization::None
        || engine.excluded.is_match(&input.tool_name);
    // Reading the line is the dearest step for a small result, so it is skipped where nothing could come of it.
    let shell = command.filter(|line| !exempt || line.contains("retrieve")).map(ShellLine::read).unwrap_or_default();
    if input.result_kind == ResultKind::Retrieve || shell.is_retrieval {
        return Class::Retrieval;
    }
    if exempt || shell.runs("rtk") || is_excluded(engine, &shell) {
        return Class::Exempt;
    }
    let from_file = matches!(input.content_origin, ContentOrigin::FileContent | ContentOrigin::FileRead);
    let content = match category {
        Category::Read => Content::File { numbered: true },
        Category::Edit => Content::EditEcho,
        Category::Search => Content::Search,
        Category::List => Content::Listing,
        _ if from_file || has_front_matter(&input.content) || !is_shell && reads_a_file(input) => {
            Content::File { numbered: shell.numbers_lines }
        }
        _ => of_shell(&shell),
    };
    Class::Compressible(content, shell)
}

fn of_shell(shell: &ShellLine) -> Content {
    let has = |wanted: &[Source]| shell.sources.iter().any(|source| wanted.contains(source));
    let has_output = has(&[Source::Program, Source::Log]) || shell.sources.is_empty();
    if shell.may_print_file() {
        Content::File { numbered: shell.numbers_lines }
    } else if has(&[Source::Search { numbered: false }]) || has(&[Source::Search { numbered: true }]) && !has_output {
        Content::Search
    } else if has_output {
        Content::Output
    } else {
        Content::Listing
    }
}

pub fn is_excluded(engine: &Engine, shell: &ShellLine) -> bool {
    let excluded = |text: &str| engine.excluded.is_match(text);
    !engine.excluded.is_empty()
        && (shell.text.as_ref().is_some_and(|line| excluded(line.trim()))
            || shell.programs.iter().any(|program| {
                excluded(&program.name) || excluded(&format!("{} {}", program.name, program.args.join(" ")))
            }))
}

/// A skill or a document with YAML front matter: instructions, to be read as written.
fn has_front_matter(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    lines.next() == Some("---") && lines.take(100).any(|line| line == "---")
}

/// An MCP or custom tool that gives a file's text, going by its name and its arguments.
fn reads_a_file(input: &PostToolInput) -> bool {
    let name = input.tool_name.rsplit("__").next().unwrap_or_default().to_ascii_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let path = input.file_argument().filter(|path| !path.contains("://"));
    let names_a_file = path.is_some_and(|path| std::path::Path::new(path).extension().is_some());
    let reads = says(&["read", "view", "cat", "open", "get", "show", "fetch", "load"]);
    names_a_file
        || reads && says(&["file", "blob", "source"]) && !says(&["profile", "list", "search"])
        || path.is_some() && says(&["read"])
}
