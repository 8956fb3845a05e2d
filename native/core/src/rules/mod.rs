//! Rules as data: for each tool, which of its lines are noise. `docs/rules.md` describes the format.
//!
//! The built-in rules are `native/core/rules/*.toml`; the user's are in `~/.tokenless/rules/`. A rule is compiled
//! when an output first calls for it, by the program that ran or by a sign in the text.

mod rule;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use memchr::memmem::Finder;

use self::rule::{Compiled, Rule};
use crate::command::ShellLine;
use crate::compress::doc::Doc;
use crate::protocol::ContentType;

/// Name, programs, signs and source.
static BUILT_IN: &[(&str, &[&str], &[&str], &str)] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// Signs are looked for in this many bytes at each end of an output.
const SIGN_WINDOW: usize = 64 << 10;

pub struct Rules {
    enabled: bool,
    user_folder: Option<PathBuf>,
    entries: OnceLock<Vec<Entry>>,
}

struct Entry {
    name: String,
    programs: Vec<String>,
    signs: Vec<Finder<'static>>,
    source: Result<std::borrow::Cow<'static, str>, String>,
    compiled: OnceLock<Result<Compiled, String>>,
}

impl Rules {
    pub fn new(enabled: bool, user_folder: Option<PathBuf>) -> Self {
        Self { enabled, user_folder, entries: OnceLock::new() }
    }

    /// Every rule's name, with the reason why it cannot be used, if there is one. Such a rule is skipped.
    pub fn check(&self) -> Vec<(&str, Option<&str>)> {
        self.entries().iter().map(|entry| (&*entry.name, entry.compiled().as_ref().err().map(String::as_str))).collect()
    }

    /// Whether a line runs a program that has a rule.
    pub(crate) fn knows(&self, shell: &ShellLine) -> bool {
        self.entries().iter().flat_map(|entry| &entry.programs).any(|program| shell.runs(program))
    }

    pub(crate) fn apply(&self, doc: &mut Doc, shell: &ShellLine) {
        if !self.enabled {
            return;
        }
        let mut rules = self.called_for(doc, shell);
        if rules.iter().filter(|rule| rule.strip(doc)).count() > 0 {
            // A runner's prefixes hide the signs of the tools that it ran.
            rules = self.called_for(doc, shell);
        }
        if !rules.is_empty() {
            doc.content_type = ContentType::BuildLog;
        }
        // All pins come first, so that one rule's `keep` binds the others.
        let matches: Vec<_> = rules.iter().map(|rule| rule.read(doc, shell)).collect();
        if !shell.picks_lines {
            rules.iter().zip(&matches).for_each(|(rule, matches)| rule.omit(doc, matches));
        }
        matches.iter().for_each(|matches| matches.pin_spared(doc));
    }

    fn called_for(&self, doc: &Doc, shell: &ShellLine) -> Vec<&Compiled> {
        let ends = ends(doc);
        self.entries().iter().filter_map(|entry| entry.called_for(shell, &ends)).collect()
    }

    fn entries(&self) -> &[Entry] {
        self.entries.get_or_init(|| {
            let files = self.user_folder.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|file| file.path());
            let mut paths: Vec<PathBuf> =
                files.filter(|path| path.extension().is_some_and(|ext| ext == "toml")).collect();
            paths.sort();
            let mut entries: Vec<Entry> = paths.iter().map(|path| Entry::read(path)).collect();
            for &(name, programs, signs, source) in BUILT_IN {
                if !entries.iter().take(paths.len()).any(|own| own.name == name) {
                    entries.push(Entry::new(name, programs, signs, Ok(source.into())));
                }
            }
            entries
        })
    }
}

impl Entry {
    fn new(
        name: &str,
        programs: &[impl AsRef<str>],
        signs: &[impl AsRef<str>],
        source: Result<std::borrow::Cow<'static, str>, String>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            programs: programs.iter().map(|program| program.as_ref().to_owned()).collect(),
            signs: signs.iter().map(|sign| Finder::new(sign.as_ref()).into_owned()).collect(),
            source,
            compiled: OnceLock::new(),
        }
    }

    fn read(path: &Path) -> Self {
        let source = std::fs::read_to_string(path).map_err(|error| error.to_string());
        let rule = source.as_deref().ok().and_then(|source| Rule::parse(source).ok()).unwrap_or_default();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::new(&name, &rule.programs, &rule.signs, source.map(Into::into))
    }

    fn called_for(&self, shell: &ShellLine, ends: &[u8]) -> Option<&Compiled> {
        let ran = self.programs.iter().any(|program| shell.runs(program));
        if !ran && !self.signs.iter().any(|sign| sign.find(ends).is_some()) {
            return None;
        }
        self.compiled().as_ref().ok().filter(|rule| !rule.is_switched_off(shell))
    }

    fn compiled(&self) -> &Result<Compiled, String> {
        self.compiled.get_or_init(|| Rule::parse(self.source.as_ref()?)?.compile())
    }
}

/// The first and last lines of a text, as they read without colours, each with a newline on both sides.
fn ends(doc: &Doc) -> Vec<u8> {
    let fits = || {
        let mut size = 0;
        move |at: &usize| {
            let had_room = size < SIGN_WINDOW;
            size += doc.text(*at).len() + 1;
            had_room
        }
    };
    let head = doc.all().take_while(fits()).count();
    let tail = doc.all().end - (head..doc.all().end).rev().take_while(fits()).count();
    let mut ends = vec![b'\n'];
    for line in (0..head).chain(tail..doc.all().end).map(|at| doc.text(at).as_bytes()) {
        ends.extend_from_slice(&line[..line.len().min(SIGN_WINDOW)]);
        ends.push(b'\n');
    }
    ends
}
