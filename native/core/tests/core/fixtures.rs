//! Output captured from the real tools, with each view as a reviewed snapshot beside it.
//!
//! A fixture is `fixtures/TOOL/NAME.txt`: a line `$ COMMAND`, a line `exit CODE`, any number of lines `keep TEXT` for
//! facts that every view must show, a line `---`, and the output. `INSTA_UPDATE=always` rewrites the snapshots.

use std::fs;
use std::path::{Path, PathBuf};

use tokenless_core::Settings;
use tokenless_core::protocol::{PostToolInput, Recoverability};

use crate::harness::Bench;

pub struct Fixture {
    path: PathBuf,
    pub input: PostToolInput,
    facts: Vec<String>,
}

pub fn all() -> Vec<Fixture> {
    let tools = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")).unwrap();
    let mut paths: Vec<PathBuf> =
        tools.flat_map(|tool| fs::read_dir(tool.unwrap().path()).unwrap()).map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    paths.into_iter().map(Fixture::read).collect()
}

impl Fixture {
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        let (head, output) = text.split_once("\n---\n").unwrap();
        let fields =
            |prefix: &'static str| head.lines().filter_map(move |line| line.strip_prefix(prefix)).map(str::to_owned);
        let exit_code = fields("exit ").next().map(|code| code.parse().unwrap());
        let input = PostToolInput::of_command(fields("$ ").next(), output.to_owned(), exit_code);
        Self { input, facts: fields("keep ").collect(), path }
    }

    fn check_facts(&self, view: &str) {
        for fact in &self.facts {
            assert!(view.contains(fact), "{} lost {fact:?}:\n{view}", self.path.display());
        }
    }
}

#[test]
fn views_match_their_snapshots() {
    let bench = Bench::new();
    for fixture in all() {
        let view = bench.post(fixture.input.clone()).output;
        assert_eq!(view, bench.post(fixture.input.clone()).output, "a view is deterministic");
        fixture.check_facts(&view);
        let (folder, name) = (fixture.path.parent().unwrap(), fixture.path.file_stem().unwrap().to_str().unwrap());
        insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, view);
        });
    }
}

#[test]
fn facts_survive_an_unknown_command_crlf_and_the_lack_of_rules() {
    let (bench, no_rules) = (Bench::new(), Bench::with(Settings { rules_enabled: false, ..Settings::default() }));
    for fixture in all() {
        let input = || fixture.input.clone();
        fixture.check_facts(&no_rules.post(input()).output);
        fixture.check_facts(&bench.post(PostToolInput { command: Some("./check".to_owned()), ..input() }).output);
        fixture.check_facts(
            &bench.post(PostToolInput { content: input().content.replace('\n', "\r\n"), ..input() }).output,
        );
    }
}

#[test]
fn lossless_only_needs_no_stash() {
    let bench = Bench::with(Settings { lossless_only: true, stats_enabled: false, ..Settings::default() });
    for fixture in all() {
        let result = bench.post(fixture.input.clone());
        assert_eq!(result.recoverability, Recoverability::Lossless);
        fixture.check_facts(&result.output);
    }
    assert!(!bench.folder.path().join("data/stash.db").exists());
}
