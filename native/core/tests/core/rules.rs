//! What the built-in rules must never take, beyond the facts that each fixture names.

use tokenless_core::protocol::PostToolInput;

use crate::fixtures;
use crate::harness::{Bench, shell};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn go_tests(count: usize) -> String {
    let tests = lines(count, |n| format!("=== RUN   TestRoute{n}\n--- PASS: TestRoute{n} (0.00s)"));
    tests + "PASS\nok  \texample.org/depot\t0.01s\n"
}

#[test]
fn every_rule_compiles() {
    let bench = Bench::new();
    let rules = bench.engine.rules.check();
    assert!(rules.iter().any(|(name, _)| *name == "pytest"));
    assert_eq!(rules.iter().find(|(_, error)| error.is_some()), None);
}

#[test]
fn an_unfamiliar_line_stays_wherever_it_is() {
    let (bench, notice) = (Bench::new(), "the keyring is locked, so nothing gets signed");
    let is_git = |input: &PostToolInput| input.command.as_deref().is_some_and(|line| line.starts_with("git "));
    for input in fixtures::all().into_iter().map(|fixture| fixture.input).filter(|input| !is_git(input)) {
        let original: Vec<&str> = input.content.lines().collect();
        for at in (1..4).map(|quarter| original.len() * quarter / 4) {
            let content = [&original[..at], &[notice], &original[at..]].concat().join("\n");
            let view = bench.post(PostToolInput { content, ..input.clone() }).output;
            let words = view.split_whitespace().collect::<Vec<_>>().join(" ");
            assert!(words.contains(notice), "{:?}, line {at}:\n{view}", input.command);
        }
    }
}

#[test]
fn one_line_may_run_several_tools_that_it_does_not_name() {
    let rust = lines(30, |n| format!("test route::case_{n} ... ok")) + "\ntest result: ok. 30 passed; 0 failed\n";
    let view = Bench::new().post(shell("just check", &(rust + &go_tests(25)))).output;
    assert!(view.contains("[30 passing tests") && view.contains("25 passing tests"), "{view}");
    assert!(view.contains("test result: ok. 30 passed") && view.contains("example.org/depot"), "{view}");
}

#[test]
fn colours_do_not_hide_a_sign() {
    let output = lines(30, |n| format!("\x1b[1m\x1b[32m   Compiling\x1b[0m part-{n} v0.1.0"));
    assert!(Bench::new().post(shell("./build", &output)).output.contains("[30 progress lines"));
}

#[test]
fn a_run_that_was_cut_off_shows_where_it_stood() {
    let bench = Bench::new();
    let go = lines(30, |n| format!("=== RUN   TestRoute{n}\n--- PASS: TestRoute{n} (0.00s)"));
    let pip = lines(30, |n| format!("Collecting part{n}\n  Downloading part{n}-1.0.tar.gz (10 kB)"));
    let ninja = lines(30, |n| format!("[{n}/90] Building C object src/part{n}.c.o"));
    let ctest = lines(9, |n| format!("    Start {n}: case{n}\n{n}/20 Test #{n}: case{n} .....   Passed    0.01 sec"));
    for (command, done, last) in [
        ("go test -v", go, "=== RUN   TestDeadlock"),
        ("pip install -r requirements.txt", pip, "Collecting psycopg2"),
        ("ninja", ninja, "[31/90] Building C object src/huge.c.o"),
        ("ctest", ctest, "    Start 10: deadlock"),
    ] {
        let view = bench.post(shell(command, &format!("{done}{last}\n"))).output;
        assert!(view.contains(last.trim()) && view.len() < done.len() / 2, "{view}");
    }
}

#[test]
fn a_few_tests_chosen_by_name_stay_and_many_fold() {
    let bench = Bench::new();
    for command in ["go test -v -run TestRoute", "go test -v -run=TestRoute"] {
        assert!(bench.post(shell(command, &go_tests(8))).output.contains("TestRoute5"));
        assert!(bench.post(shell(command, &go_tests(60))).output.contains("60 passing tests"));
    }
    assert!(bench.post(shell("go test -v", &go_tests(8))).output.contains("8 passing tests"));
}

#[test]
fn the_package_that_failed_stays_among_those_that_did_not() {
    let downloads = lines(30, |n| format!("Collecting part{n}\n  Downloading part{n}-1.0.tar.gz (10 kB)"));
    let output = downloads + "Collecting psycopg2\n  error: subprocess-exited-with-error\n";
    let view = Bench::new().post(shell("pip install -r requirements.txt", &output)).output;
    assert!(view.contains("Collecting psycopg2\n  error: ") && view.contains("30 downloads"), "{view}");
}

#[test]
fn lines_picked_with_grep_stay() {
    let (bench, output) = (Bench::new(), go_tests(30));
    assert!(bench.post(shell("go test -v | grep -E 'Route|PASS|ok'", &output)).output.contains("TestRoute17"));
    assert!(bench.post(shell("go test -v | grep -v warning", &output)).output.contains("30 passing tests"));
}

#[test]
fn only_a_tools_own_arguments_switch_its_rule_off() {
    let bench = Bench::new();
    let output = lines(20, |n| format!("cc -O2 -c src/part{n}.c -o part{n}.o")) + "ar rcs libparts.a part0.o\n";
    assert!(!bench.post(shell("make -n", &output)).output.contains("compiler command lines"));
    assert!(bench.post(shell("make | tail -n 50", &output)).output.contains("20 compiler command lines"));
}

#[test]
fn an_error_on_the_line_of_a_progress_frame_stays() {
    let counting = lines(9, |n| format!("remote: Counting objects:  {n}0% ({n}/10)"));
    for joint in ["\r", ""] {
        let output = format!("{counting}Receiving objects:  45% (9/20), 1.20 MiB | 1.00 MiB/s{joint}early EOF\n");
        let view = Bench::new().post(shell("git clone --progress ../notes.git", &output)).output;
        assert!(view.contains("early EOF") && view.contains("9 progress lines"), "{view}");
    }
}

#[test]
fn a_tick_that_a_test_logged_is_not_a_passing_test() {
    let logged = "✓ the cart holds three mugs, one teapot, two oak trays and a salt mill, for 84.50 in all";
    let output = format!("  console.log\n    {logged}\n\n      at log (jest/cart.test.js:4:11)\n\n")
        + &lines(12, |n| format!("PASS jest/part{n}.test.js"));
    let view = Bench::new().post(shell("npx jest", &output)).output;
    assert!(view.contains(logged) && view.contains("12 passing files"), "{view}");
}
