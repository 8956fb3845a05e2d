//! One rule file: its format, and what it does to a text.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson;
use regex_automata::util::pool::Pool;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input};
use serde::Deserialize;

use crate::command::ShellLine;
use crate::compress::doc::Doc;
use crate::compress::scan;
use crate::protocol::Technique::BuildLogReduction;
use crate::view::Amount;

/// The longest list of tests chosen by name that stays.
const MAX_CHOSEN: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub programs: Vec<String>,
    pub signs: Vec<String>,
    /// Arguments with which one of `programs` is asked for the very lines that the rule calls noise.
    unless: Vec<String>,
    /// Lines that nothing may leave out: the tool's verdict.
    keep: Vec<String>,
    strip: Vec<Strip>,
    /// Noise that is declared in place.
    fold: Vec<Noise>,
    /// Hints and banners, declared once in the closing notice.
    trim: Vec<Noise>,
}

/// A piece to take out of every line that has it, before anything else looks at the line.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Strip {
    what: String,
    text: String,
    /// Only where the line before has the same piece: a label stays on the first of its lines.
    #[serde(default)]
    repeated: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Noise {
    what: String,
    lines: Vec<String>,
    /// Lines that go with a match if they lead straight up to it.
    #[serde(default)]
    before: Vec<String>,
    /// Lines that go with a match if they follow straight on.
    #[serde(default)]
    after: Vec<String>,
    /// If given, a match is noise only where one of these comes next: a heading stays above what it introduces.
    #[serde(default)]
    next: Vec<String>,
    /// Options that choose tests by name. With one of them, a short list of matches tells which were chosen, and stays.
    #[serde(default)]
    chosen_by: Vec<String>,
}

pub struct Compiled {
    programs: Vec<String>,
    unless: Vec<String>,
    strips: Vec<(Strip, Regex)>,
    /// `keep`, and then the `lines` of all noise.
    lines: Patterns,
    /// For each of those patterns, the index of its noise.
    owners: Vec<Option<usize>>,
    noise: Vec<CompiledNoise>,
}

struct CompiledNoise {
    what: String,
    in_place: bool,
    before: Patterns,
    after: Patterns,
    next: Patterns,
    chosen_by: Vec<String>,
}

/// The lines that a rule takes for noise, each with the index of its noise.
pub struct Matches(Vec<(usize, usize)>);

/// Patterns over a line. The first that matches wins.
struct Patterns(Option<(DFA, Caches)>);

type Caches = Pool<Cache, Box<dyn Fn() -> Cache + Send + Sync>>;

impl Rule {
    pub fn parse(source: &str) -> Result<Self, String> {
        toml::from_str(source).map_err(|error| error.to_string())
    }

    pub fn compile(self) -> Result<Compiled, String> {
        let all =
            self.fold.into_iter().map(|noise| (noise, true)).chain(self.trim.into_iter().map(|noise| (noise, false)));
        let (mut owners, mut patterns, mut noise) = (vec![None; self.keep.len()], self.keep, Vec::new());
        for (Noise { what, lines, before, after, next, chosen_by }, in_place) in all {
            owners.extend(lines.iter().map(|_| Some(noise.len())));
            patterns.extend(lines);
            noise.push(CompiledNoise {
                what,
                in_place,
                before: Patterns::new(&before)?,
                after: Patterns::new(&after)?,
                next: Patterns::new(&next)?,
                chosen_by,
            });
        }
        let strips = self.strip.into_iter().map(|strip| {
            Regex::builder()
                .syntax(ascii())
                .configure(Regex::config().utf8_empty(false).onepass(false))
                .build(&strip.text)
                .map_err(|error| cause(&error))
                .map(|regex| (strip, regex))
        });
        let strips = strips.collect::<Result<_, String>>()?;
        Ok(Compiled {
            programs: self.programs,
            unless: self.unless,
            strips,
            lines: Patterns::new(&patterns)?,
            owners,
            noise,
        })
    }
}

impl Compiled {
    pub fn is_switched_off(&self, shell: &ShellLine) -> bool {
        self.is_given(&self.unless, shell)
    }

    /// Whether one of the rule's own programs has one of these arguments, alone or before `=`.
    fn is_given(&self, wanted: &[String], shell: &ShellLine) -> bool {
        let is_own = |name: &str| self.programs.iter().any(|program| program.split(' ').next() == Some(name));
        let mut args = shell.programs.iter().filter(|program| is_own(&program.name)).flat_map(|program| &program.args);
        args.any(|arg| wanted.iter().any(|wanted| wanted == arg || arg.split('=').next() == Some(wanted)))
    }

    /// Whether it changed a line.
    pub fn strip(&self, doc: &mut Doc) -> bool {
        let mut changed = false;
        for (strip, pattern) in &self.strips {
            let mut previous = String::new();
            for at in doc.all() {
                let line = doc.open(at).unwrap_or_default();
                let found = pattern.find(line).map_or(0..0, |found| found.range());
                let Some(piece) = line.get(found.clone()).filter(|piece| !piece.is_empty()) else {
                    previous.clear();
                    continue;
                };
                if strip.repeated && piece != previous {
                    piece.clone_into(&mut previous);
                    doc.pin(at);
                } else {
                    let rest = [&line[..found.start], &line[found.end..]].concat();
                    doc.shorten(at, rest, Amount::new(1, strip.what.clone()), BuildLogReduction);
                    changed = true;
                }
            }
        }
        changed
    }

    /// Pins the lines that must stay, and gives those that look like noise.
    pub fn read(&self, doc: &mut Doc, shell: &ShellLine) -> Matches {
        let mut found = self.lines.find_in(doc);
        found.retain_mut(|(at, pattern)| match self.owners[*pattern] {
            Some(noise) => {
                *pattern = noise;
                true
            }
            None => {
                doc.pin(*at);
                false
            }
        });
        for noise in (0..self.noise.len()).filter(|&noise| self.is_given(&self.noise[noise].chosen_by, shell)) {
            let chosen = found.iter().filter(|(_, owner)| *owner == noise);
            if chosen.clone().nth(MAX_CHOSEN).is_none() {
                chosen.for_each(|(at, _)| doc.pin(*at));
            }
        }
        Matches(found)
    }

    pub fn omit(&self, doc: &mut Doc, matches: &Matches) {
        let kinds: Vec<_> = self.noise.iter().map(|noise| doc.kind(noise.what.clone(), BuildLogReduction)).collect();
        if !doc.may_omit {
            return;
        }
        let (mut done, mut searched) = (0, 0);
        for &(at, owner) in &matches.0 {
            if at < done || doc.is_pinned(at) || !doc.is_shown(at) {
                continue;
            }
            let (noise, kind) = (&self.noise[owner], kinds[owner]);
            let belongs = |patterns: &Patterns, at: usize| patterns.find(doc.open(at)).is_some() && !doc.is_pinned(at);
            let start = at - (searched..at).rev().take_while(|&at| belongs(&noise.before, at)).count();
            let end = at + 1 + (at + 1..).take_while(|&at| belongs(&noise.after, at)).count();
            if !noise.may_precede(doc, end) {
                // It introduces what follows, or is the last thing that the tool did.
            } else if noise.in_place {
                doc.fold(start..end, kind);
            } else {
                (start..end).for_each(|at| doc.trim(at, kind));
            }
            done = end;
            // No line is searched backwards twice.
            searched = if noise.before.0.is_some() { end } else { searched };
        }
    }
}

impl Matches {
    /// What looks like noise and was spared was spared for a reason, which the general compressors cannot see.
    pub fn pin_spared(&self, doc: &mut Doc) {
        for &(at, _) in &self.0 {
            if doc.is_shown(at) {
                doc.pin(at);
            }
        }
    }
}

impl CompiledNoise {
    /// Whether the first line with text, from `at` on, lets the noise before it go.
    fn may_precede(&self, doc: &Doc, at: usize) -> bool {
        let mut following = (at..doc.all().end).map(|at| doc.text(at));
        self.next.0.is_none() || self.next.find(following.find(|line| !line.trim().is_empty())).is_some()
    }
}

impl Patterns {
    fn new(patterns: &[String]) -> Result<Self, String> {
        let anywhere =
            |pattern: &String| if pattern.starts_with('^') { pattern.clone() } else { format!(".*?(?:{pattern})") };
        let patterns: Vec<String> = patterns.iter().map(anywhere).collect();
        if patterns.is_empty() {
            return Ok(Self(None));
        }
        // Only a forward automaton, built as it is needed: a hook compiles its rules on every call.
        let dfa = DFA::builder()
            .syntax(ascii())
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(1 << 20)))
            .build_many(&patterns)
            .map_err(|error| cause(&error))?;
        let for_caches = dfa.clone();
        Ok(Self(Some((dfa, Pool::new(Box::new(move || for_caches.create_cache()))))))
    }

    /// Every open line that matches, with its pattern.
    fn find_in(&self, doc: &Doc) -> Vec<(usize, usize)> {
        let Some((dfa, caches)) = &self.0 else { return Vec::new() };
        doc.find_with(|| caches.get(), |cache, line| first_match(dfa, cache, line))
    }

    fn find(&self, line: Option<&str>) -> Option<usize> {
        let (dfa, caches) = self.0.as_ref()?;
        first_match(dfa, &mut caches.get(), line?)
    }
}

/// A carriage return makes several lines of one, and an error may follow a progress frame so: all must match.
fn first_match(dfa: &DFA, cache: &mut Cache, text: &str) -> Option<usize> {
    let mut search = |line: &str| {
        Some(dfa.try_search_fwd(cache, &Input::new(line).anchored(Anchored::Yes)).ok()??.pattern().as_usize())
    };
    match memchr::memchr(b'\n', text.as_bytes()) {
        None => search(text),
        Some(_) => scan::lines(text).map(search).min()?,
    }
}

/// Unicode classes take ten times as long to compile.
fn ascii() -> syntax::Config {
    syntax::Config::new().unicode(false).utf8(false)
}

/// The innermost error is the one that shows the place in the pattern.
fn cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}
