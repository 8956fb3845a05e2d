//! A shell line, read once: which programs it runs, and what may be on its output.
//!
//! `syntax` finds the simple commands, `program` takes launchers off them, and `role` says what each one prints.
//! This module follows that through pipes and redirects. Doubt always leads to "may print a file".

mod program;
mod role;
mod syntax;

use std::sync::LazyLock;

use regex::Regex;

pub use self::program::Program;
use self::program::base_name;
use self::role::Role;
use crate::marker::markers_in;

/// How deep `bash -c "bash -c …"` is followed.
const MAX_SCRIPTS: usize = 4;

/// One source of the text that a line puts out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// Text that is, or may be, a file's.
    File,
    /// A printed log file.
    Log,
    /// Lines of files, found by a search. With `numbered`, each can be told by its prefix.
    Search {
        numbered: bool,
    },
    Listing,
    Program,
}

#[derive(Debug, Default)]
pub struct ShellLine {
    /// The line as it was typed. A call of any other tool has none.
    pub text: Option<String>,
    pub programs: Vec<Program>,
    pub sources: Vec<Source>,
    /// The files that it names and prints.
    pub files: Vec<String>,
    /// What its searches look for.
    pub patterns: Vec<String>,
    /// It numbers lines, as `nl` and `cat -n` do.
    pub numbers_lines: bool,
    /// It picks lines of some output with `| grep`. They are no noise to the agent, whatever they are.
    pub picks_lines: bool,
    /// Some part of it runs `tokenless retrieve`, however wrapped.
    pub is_retrieval: bool,
    /// Some output of it goes into a pipe, a file or a substitution.
    pub diverts_output: bool,
    /// The files that it fills with a program's output; printing one of them prints that output.
    captures: Vec<String>,
}

impl ShellLine {
    pub fn read(line: &str) -> Self {
        let is_retrieval = markers_in(line).next().is_some();
        let mut read = Self { text: Some(line.to_owned()), is_retrieval, ..Self::default() };
        read.add(line, MAX_SCRIPTS);
        read
    }

    pub fn may_print_file(&self) -> bool {
        self.sources.contains(&Source::File)
    }

    /// Whether it runs a program, given as its name or as its name and subcommand.
    pub fn runs(&self, wanted: &str) -> bool {
        let (name, subcommand) = wanted.split_once(' ').unwrap_or((wanted, ""));
        self.programs
            .iter()
            .any(|program| program.name == name && (subcommand.is_empty() || program.subcommand() == subcommand))
    }

    fn add(&mut self, line: &str, scripts: usize) {
        let Some(commands) = syntax::parse(line).filter(|_| scripts > 0) else {
            self.is_retrieval |= line.contains("tokenless retrieve");
            return self.sources.push(Source::File);
        };
        let mut piped_in: Option<Vec<Source>> = None;
        let mut echoes = false;
        for command in &commands {
            self.is_retrieval |=
                command.words.windows(2).any(|pair| names_tokenless(&pair[0]) && pair[1] == "retrieve");
            self.diverts_output |= command.piped || command.substituted || command.writes.is_some();
            let Some(program) = Program::of(&command.words) else { continue };
            echoes |= matches!(program.name.as_str(), "echo" | "printf");
            let input = piped_in.take().or_else(|| command.reads.as_deref().map(|file| self.printed(&[file])));
            let output = self.output_of(&program, input, command.input.as_deref(), scripts);
            let from_program = !output.is_empty() && output.iter().all(|source| *source == Source::Program);
            if from_program && program.name == "tee" {
                self.captures.extend(program.args.iter().cloned());
            }
            if let Some(file) = &command.writes {
                self.captures.extend(from_program.then(|| file.clone()));
                // Its standard error still reaches the agent.
                self.sources.extend(from_program.then_some(Source::Program));
            } else if command.piped {
                piped_in = Some(output);
            } else if !command.substituted || echoes && output.contains(&Source::File) {
                self.sources.extend(output);
            }
            self.programs.push(program);
        }
    }

    fn output_of(
        &mut self,
        program: &Program,
        input: Option<Vec<Source>>,
        inline: Option<&str>,
        scripts: usize,
    ) -> Vec<Source> {
        if let Some(script) = program.script() {
            let outer = self.sources.len();
            self.add(&script, scripts - 1);
            return self.sources.split_off(outer);
        }
        self.numbers_lines |= role::numbers_lines(program);
        match role::role(program, input.is_some() || inline.is_some(), inline) {
            Role::Silent | Role::Echo => Vec::new(),
            Role::Filter => {
                self.picks_lines |= role::is_search(program) && !program.has_option("v", "--invert-match");
                input.unwrap_or_else(|| vec![Source::File])
            }
            Role::Prints(files) => self.printed(&files),
            Role::Searches => {
                self.patterns.extend(role::patterns(program).into_iter().map(str::to_owned));
                vec![Source::Search { numbered: program.has_option("n", "--line-number") }]
            }
            Role::Lists => vec![Source::Listing],
            Role::Other => vec![Source::Program],
        }
    }

    fn printed(&mut self, files: &[&str]) -> Vec<Source> {
        self.files.extend(files.iter().map(|file| (*file).to_owned()));
        let source = |file: &&str| match file {
            _ if self.captures.iter().any(|capture| capture == file) => Source::Program,
            _ if is_log_file(file) => Source::Log,
            _ => Source::File,
        };
        if files.is_empty() { vec![Source::File] } else { files.iter().map(source).collect() }
    }
}

/// `app.log`, a rotated `app.log.1.gz`, or anything in `/var/log`.
fn is_log_file(path: &str) -> bool {
    let path = path.strip_suffix(".gz").unwrap_or(path);
    path.starts_with("/var/log/")
        || path.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-').ends_with(".log")
}

fn names_tokenless(word: &str) -> bool {
    word.starts_with('$') || base_name(word).starts_with("tokenless") || word.contains("/tokenless/")
}

/// Whether a line is one bare `tokenless retrieve HASH` with literal selectors, and so safe to approve unasked.
///
/// This is a whitelist of characters rather than a parse, so that no shell can read the line in another way.
pub fn is_plain_retrieval(line: &str) -> bool {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        let literal = r#"(?:[\w.][\w.:,/@%+-]*|'[ -&(-~]*'|"[ #%-\[\]-_a-~]*")"#;
        let selector = format!(r"(?:--lines[ =]\d+(?:-\d*)?|(?:-C ?|--context[ =])\d+|--(?:grep|path)[ =]{literal})");
        Regex::new(&format!(r"(?-u)^tokenless retrieve [[:xdigit:]]{{24}}(?: +{selector})* *$"))
            .expect("the pattern is valid")
    });
    PLAIN.is_match(line)
}
