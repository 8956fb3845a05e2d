//! Context memory: what it folds, when it backs off, and that a context's views alone rebuild every result.

use proptest::prelude::*;
use serde_json::json;
use tokenless_core::Settings;
use tokenless_core::protocol::*;

use crate::harness::{Bench, lines, seeded, session, shell, tool};

const PATH: &str = "/src/shop/cart.rs";

fn source(length: usize) -> Vec<String> {
    (1..=length).map(|n| format!("    let total_{n} = price_of(item_{n}) * quantity;")).collect()
}

fn tracked(mut input: PostToolInput) -> PostToolInput {
    input.capabilities.tracks_context = Some(true);
    input
}

/// Lines `from` to `to` of a file, as the Read tool gives them.
fn read(path: &str, file: &[String], from: usize, to: usize) -> PostToolInput {
    let text = lines(from..=to, |n| format!("{n:6}\t{}", file[n - 1]));
    tracked(tool("Read", json!({ "file_path": path, "offset": from, "limit": to + 1 - from }), &text))
}

fn whole(file: &[String]) -> PostToolInput {
    read(PATH, file, 1, file.len())
}

fn aside() -> PostToolInput {
    tracked(shell("true", ""))
}

fn is_folded(result: PostToolResult) -> bool {
    result.applied_operations.contains(&Technique::ContextMemory)
}

/// Whether a second read of a file is folded after `between`.
fn folds_after(between: impl FnOnce(&Bench)) -> bool {
    let bench = Bench::new();
    bench.post(whole(&source(200)));
    between(&bench);
    is_folded(bench.post(whole(&source(200))))
}

#[test]
fn a_read_after_an_edit_shows_the_change_between_anchors() {
    let (bench, mut file) = (Bench::new(), source(200));
    bench.post(whole(&file));
    file.insert(99, "    audit(cart);".to_owned());
    let view = bench.post(whole(&file)).output;
    let shown = |numbers: std::ops::RangeInclusive<usize>| lines(numbers, |n| format!("{n}\t{}", file[n - 1]));
    let expected = [
        shown(1..=1),
        "[lines 2-97: unchanged from earlier lines 2-97 of cart.rs]\n".to_owned(),
        shown(98..=102),
        "[lines 103-200: unchanged from earlier lines 102-199 of cart.rs]\n".to_owned(),
        shown(201..=201),
    ];
    assert!(view.starts_with(&expected.concat()), "{view}");
}

#[test]
fn lines_match_across_tools_but_only_the_same_file_is_unchanged() {
    let (bench, file) = (Bench::new(), source(300));
    bench.post(tracked(shell("cd /src && sed -n 1,300p shop/cart.rs", &(file.join("\n") + "\n"))));
    let view = bench.post(read("/src/copy.rs", &file, 150, 300)).output;
    assert!(
        view.contains("[file lines 151-299: same as earlier lines 151-299 of `sed -n 1,300p shop/cart.rs`]"),
        "{view}"
    );
}

#[test]
fn a_long_command_is_cited_by_its_start_and_its_end() {
    let (bench, report) = (Bench::new(), source(200).join("\n"));
    let message = "Reword the help of every option.\n".repeat(9);
    bench.post(tracked(shell(&format!("git commit -F - <<'END'\n{message}END\n./audit --all"), &report)));
    let view = bench.post(whole(&source(200))).output;
    assert!(view.contains("of `git commit -F - <<'END' Reword") && view.contains("END ./audit --all`]"), "{view}");
}

#[test]
fn memory_needs_a_tracked_context_a_session_and_a_way_back() {
    let twice = |bench: Bench, who: Attribution, change: fn(&mut PostToolInput)| {
        let mut input = whole(&source(200));
        change(&mut input);
        bench.post_as(&who, input.clone());
        is_folded(bench.post_as(&who, input))
    };
    assert!(twice(Bench::new(), session("s"), |_| {}));
    assert!(!twice(Bench::new(), session("s"), |input| input.capabilities.tracks_context = None));
    assert!(!twice(Bench::new(), session("s"), |input| input.capabilities.recovery = Recovery::None {}));
    assert!(!twice(Bench::new(), session("s"), |input| input.batch = Some("parallel".to_owned())));
    assert!(!twice(Bench::new(), Attribution::default(), |_| {}));
    assert!(!twice(Bench::with(Settings { memory_enabled: false, ..Settings::default() }), session("s"), |_| {}));
}

#[test]
fn only_what_the_host_showed_whole_is_remembered() {
    let cut: [fn(&mut PostToolInput); 2] =
        [|input| input.capabilities.max_output_chars = Some(3000), |input| input.host_tokens = Some(500)];
    for change in cut {
        let (bench, mut first) = (Bench::new(), whole(&source(200)));
        change(&mut first);
        bench.post(first);
        assert!(!is_folded(bench.post(whole(&source(200)))));
    }
}

#[test]
fn resets_and_subagents() {
    let subagent = Attribution { context_id: Some("sub".to_owned()), ..session("test") };
    assert!(!folds_after(|bench| bench.engine.context_reset(&session("test"))));
    assert!(folds_after(|bench| bench.engine.context_reset(&session("other"))));
    assert!(folds_after(|bench| bench.engine.context_reset(&subagent)));
    assert!(folds_after(|bench| assert!(!is_folded(bench.post_as(&subagent, whole(&source(200)))))));
}

#[test]
fn what_lies_too_far_back_is_forgotten() {
    let filler = |tokens: usize| tracked(shell("cat filler", &"word ".repeat(tokens)));
    assert!(folds_after(|bench| drop(bench.post(filler(50_000)))));
    assert!(!folds_after(|bench| drop(bench.post(filler(60_000)))));
}

#[test]
fn it_backs_off_when_the_agent_wants_the_text() {
    let (bench, file) = (Bench::new(), source(400));
    bench.post(whole(&file));
    assert!(!is_folded(bench.post(read(PATH, &file, 1, 100))), "a look before an edit");
    assert!(is_folded(bench.post(read(PATH, &file, 1, 101))));
    assert!(!is_folded(bench.post(read(PATH, &file, 1, 101))), "the same call again");
    assert!(is_folded(bench.post(whole(&file))));
    assert!(!is_folded(bench.post(read(PATH, &file, 150, 350))), "the lines that were just folded");

    let failed_edit = |path: &str| PostToolInput {
        status: Status::Error,
        ..tracked(tool("Edit", json!({ "file_path": path }), "not found"))
    };
    assert!(!folds_after(|bench| drop((bench.post(failed_edit(PATH)), bench.post(aside())))));
    assert!(folds_after(|bench| drop(bench.post(failed_edit("/src/other.rs")))));
}

#[test]
fn a_diffs_changed_lines_never_fold() {
    let diff = format!(
        "--- a/x\n+++ b/x\n@@ -1,0 +1,150 @@\n{}",
        lines(0..150, |n| format!("+let added_{n} = compute({n});"))
    );
    for command in ["git diff", "cat change.patch"] {
        let bench = Bench::new();
        bench.post(tracked(shell(command, &diff)));
        assert_eq!(bench.post(tracked(shell(command, &diff))).output, diff);
    }
}

#[test]
fn a_repeated_run_keeps_its_failures_its_news_and_its_summary() {
    let run = |news: &str| {
        let captured =
            lines(0..30, |n| format!("{} row of the report", "abcdefghijklmnopqrstuvwxyzABCD".split_at(n).1));
        tracked(shell(
            "./check",
            &format!("FAIL totals\nwanted 12, got 13\n{captured}{news}done\n1 failed, 8 passed\n"),
        ))
    };
    let bench = Bench::new();
    bench.post(run(""));
    let result = bench.post(run("cache was cold\n"));
    for fact in ["FAIL totals\nwanted 12, got 13\n", "cache was cold", "1 failed, 8 passed"] {
        assert!(result.output.contains(fact), "{}", result.output);
    }
    assert!(is_folded(result));
}

#[test]
fn a_repeated_run_keeps_the_last_of_its_packages_verdicts_and_every_failure() {
    let run = |millis: usize| {
        let packages = |range| lines(range, |n| format!("ok  \tshop/internal/services/part{n}\t0.{millis}s"));
        let failure = "FAIL\tshop/internal/services/tax\t0.1s\n";
        tracked(shell("go test ./...", &format!("{}{failure}{}FAIL\n", packages(0..12), packages(12..14))))
    };
    let bench = Bench::new();
    bench.post(run(1));
    let view = bench.post(run(2)).output;
    let expected = "[lines 2-12: but for timings, same as earlier lines 2-12 of `go test ./...`]\nFAIL\tshop/internal/services/tax";
    assert!(view.contains(expected) && view.contains("part13\t0.2s\nFAIL\n"), "{view}");
}

#[test]
fn a_persisting_failure_keeps_the_start_of_a_long_message() {
    let page = lines(0..80, |n| format!("<p>paragraph {n}</p>")).replace('\n', " ");
    let run = || tracked(shell("./check", &format!("FAIL home\nerror: no title in {page}\n\n1 failed\n")));
    let bench = Bench::new();
    assert!(bench.post(run()).output.contains(&page));
    let view = bench.post(run()).output;
    assert!(view.starts_with("FAIL home\nerror: no title in <p>paragraph 0</p>"), "{view}");
    assert!(view.contains(" characters: same as earlier line 2 of `./check`]\n\n1 failed\n"), "{view}");
    assert!(bench.post(run()).output.contains(&page), "the same call again is answered in full");
}

#[test]
fn a_block_that_a_gap_points_at_is_not_folded() {
    let block =
        lines(0..12, |n| format!("  while running step {} of the shared fixture", "abcdefghijkl".split_at(n).1));
    let run = || tracked(shell("./check", &format!("== first ==\n{block}== second ==\n{block}took a while\ndone\n")));
    let bench = Bench::new();
    bench.post(run());
    let view = bench.post(run()).output;
    assert!(view.contains("same as the block above") && view.contains(&block), "{view}");
}

#[test]
fn a_new_location_of_a_known_diagnostic_is_not_folded_with_it() {
    let known = lines(0..12, |n| format!("app/a{n}.py:3:1: N{n} name `value_{n}` should be in capitals"));
    let bench = Bench::new();
    bench.post(tracked(shell("./lint", &format!("{known}done\nsee above\n"))));
    let more = format!("{known}app/new.py:9:1: N5 name `value_5` should be in capitals\ndone\nsee above\n");
    assert!(bench.post(tracked(shell("./lint", &more))).output.contains("app/new.py:9:1"));
}

#[test]
fn an_echo_folds_what_was_seen_or_written_and_keeps_the_edit() {
    let (bench, mut file) = (Bench::new(), source(200));
    let echo = |file: &[String]| {
        format!("The file has been updated:\n{}", lines(1..=200, |n| format!("{n:6}→{}", file[n - 1])))
    };
    let written =
        bench.post(tracked(tool("Write", json!({ "file_path": PATH, "content": file.join("\n") }), &echo(&file))));
    assert!(
        written.output.contains("same as earlier lines 3-199 of the text that this call wrote"),
        "{}",
        written.output
    );

    bench.post(whole(&file));
    file[99] = "    audit(cart);".to_owned();
    let edited = bench.post(tracked(tool("Edit", json!({ "file_path": PATH, "new_string": file[99] }), &echo(&file))));
    assert!(edited.output.contains("\n100→    audit(cart);\n") && is_folded(edited));
}

#[derive(Clone, Debug)]
enum Step {
    Read { context: usize, file: usize, from: usize, length: usize, numbered: bool },
    Edit { file: usize, at: usize, remove: usize, add: usize },
    Reset { context: Option<usize> },
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let read = (0..2usize, 0..2usize, 1..120usize, 20..260usize, any::<bool>());
    let edit = (0..2usize, 0..250usize, 0..4usize, 0..6usize);
    let step = prop_oneof![
        8 => read.prop_map(|(context, file, from, length, numbered)| Step::Read { context, file, from, length, numbered }),
        4 => edit.prop_map(|(file, at, remove, add)| Step::Edit { file, at, remove, add }),
        1 => proptest::option::of(0..2usize).prop_map(|context| Step::Reset { context }),
    ];
    proptest::collection::vec(step, 1..24)
}

/// What a model holds of one view: its label, and the lines that it showed as text, by the number that notes use.
type Held = (String, Vec<(usize, String)>);

/// Reads a view as a model would, looking back through `earlier` for each note. Gives all its lines, and those shown.
fn rebuild(view: &str, numbered: bool, earlier: &[Held]) -> (Vec<String>, Vec<(usize, String)>) {
    let note = regex::Regex::new(r"^\[(?:file )?lines (\d+)-(\d+): .* earlier lines (\d+)-(\d+) of (.*)\]$").unwrap();
    let (mut all, mut shown) = (Vec::new(), Vec::new());
    for line in view.lines().filter(|line| !line.starts_with("[Original: ")) {
        if let Some(found) = note.captures(line) {
            let [now, now_end, from, to] = [1, 2, 3, 4].map(|group| found[group].parse::<usize>().unwrap());
            assert_eq!(now_end - now, to - from);
            let is_meant = |label: &str| match label.strip_prefix("/src/") {
                Some(name) if line.contains("unchanged") => *name == found[5],
                _ => *label == found[5],
            };
            let cited = earlier.iter().rev().filter(|(label, _)| is_meant(label)).find_map(|(_, lines)| {
                let cited: Vec<_> = lines.iter().filter(|(number, _)| (from..=to).contains(number)).collect();
                (cited.len() == to + 1 - from).then_some(cited)
            });
            let cited = cited.unwrap_or_else(|| panic!("{line} points at no text"));
            all.extend(
                (now..).zip(cited).map(|(n, (_, text))| if numbered { format!("{n}\t{text}") } else { text.clone() }),
            );
        } else {
            let numbering = line.split_once('\t').filter(|_| numbered);
            shown
                .push(numbering.map_or((all.len() + 1, line.to_owned()), |(n, text)| {
                    (n.trim().parse().unwrap(), text.to_owned())
                }));
            all.push(if numbered { line.trim_start_matches(' ') } else { line }.to_owned());
        }
    }
    (all, shown)
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_views_of_a_context_rebuild_every_result(steps in steps()) {
        let bench = Bench::with(Settings { stats_enabled: false, ..Settings::default() });
        // The files share text, and repeat some of their own.
        let mut files = [source(400), (0..400).map(|n| source(90)[n % 90].clone()).collect()];
        let who = |context: Option<usize>| Attribution { context_id: context.map(|id| id.to_string()), ..session("s") };
        let mut held: [Vec<Held>; 2] = Default::default();
        for (turn, step) in steps.into_iter().enumerate() {
            match step {
                Step::Edit { file, at, remove, add } => drop(files[file].splice(at..at + remove, (0..add).map(|n| format!("edited({turn}, {n});")))),
                Step::Reset { context } => {
                    bench.engine.context_reset(&who(context));
                    (0..2).filter(|id| context.is_none_or(|context| context == *id)).for_each(|id| held[id].clear());
                }
                Step::Read { context, file, from, length, numbered } => {
                    let (path, to) = (format!("/src/{file}.rs"), files[file].len().min(from + length));
                    let command = format!("sed -n {from},{to}p {path}");
                    let (input, label) = match numbered {
                        true => (read(&path, &files[file], from, to), path),
                        false => (tracked(shell(&command, &(files[file][from - 1..to].join("\n") + "\n"))), format!("`{command}`")),
                    };
                    let expected: Vec<&str> = input.content.lines().map(|line| if numbered { line.trim_start_matches(' ') } else { line }).collect();
                    let view = bench.post_as(&who(Some(context)), input.clone()).output;
                    let (all, shown) = rebuild(&view, numbered, &held[context]);
                    prop_assert_eq!(all, expected);
                    held[context].push((label, shown));
                }
            }
        }
    }
}
