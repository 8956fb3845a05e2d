//! The shell-line reader.

use tokenless_core::command::{ShellLine, Source, is_plain_retrieval};

const HASH: &str = "0123456789abcdefABCDEF01";

#[test]
fn programs_are_found_behind_launchers() {
    for (line, program) in [
        ("cd web && CI=1 npx --yes vitest@3 run 2>&1 | tail -5", "vitest"),
        ("uv run --with x python3.12 -u -m pytest -q", "pytest"),
        ("T=cargo; timeout -k 5 60 $T test", "cargo test"),
        ("sudo -u ci env A=b ./node_modules/.bin/jest", "jest"),
        ("bash -lc 'cd x; go test ./...'", "go test"),
        ("(cd a && npm test) > out.txt", "npm test"),
        ("git -C repo -c color.ui=never log", "git log"),
    ] {
        assert!(ShellLine::read(line).runs(program), "{line}");
    }
    assert!(!ShellLine::read("echo cargo test").runs("cargo"));
}

#[test]
fn lines_that_may_print_a_file() {
    for line in [
        "cat a.json",
        "cd x && head -n 20 a.py | tail -n 5",
        "make; sed -n '1,20p' a.c",
        "sed -e 1d a.c",
        "awk 'NR>3' a.go",
        "cat a.rs | grep fn",
        "sort < a.txt",
        "git show HEAD~1:src/a.rs",
        "jq . package.json",
        "for f in *.py; do echo $f; cat \"$f\"; done",
        "find . -name '*.md' | xargs cat",
        "find . -name '*.md' -exec cat {} +",
        "docker exec box cat /etc/hosts",
        "ssh box 'cd app && tail conf.ini'",
        "echo \"$(cat a.txt)\"",
        "python3 -c \"print(open('a').read())\"",
        "python3 - <<'EOF'\nprint(Path('a').read_text())\nEOF",
        "gh api repos/o/r/contents/a --jq .content | base64 -d",
        "$PAGER a.txt",
        "cat a.log b.txt",
        "if [ ; then",
    ] {
        assert!(ShellLine::read(line).may_print_file(), "{line}");
    }
    assert!(ShellLine::read(&format!("{}ls{}", "( ".repeat(5000), " )".repeat(5000))).may_print_file());
}

#[test]
fn lines_that_print_no_file() {
    use Source::*;
    for (line, sources) in [
        ("pytest 2>&1 | tail -n 40", &[Program][..]),
        ("cargo test | grep -v ok | head", &[Program]),
        ("cat > a.py <<'EOF'\nprint(1)\nEOF\npython a.py", &[Program]),
        ("sed -i s/a/b/ a.c && make", &[Program]),
        ("go test ./... > /tmp/out 2>&1; tail -50 /tmp/out", &[Program, Program]),
        ("git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\"", &[Program]),
        ("curl -s localhost/api | jq .items", &[Program]),
        ("cat in.sql | psql", &[Program]),
        ("git show --format=%h:%s HEAD", &[Program]),
        ("tail -n 200 logs/app.log.1", &[Log]),
        ("grep -rn TODO src | head", &[Search { numbered: true }]),
        ("rg TODO", &[Search { numbered: false }]),
        ("rg --files | sort", &[Listing]),
        ("echo start; ls -la", &[Listing]),
    ] {
        assert_eq!(ShellLine::read(line).sources, sources, "{line}");
    }
}

#[test]
fn a_retrieval_is_known_however_it_is_wrapped() {
    for line in [
        "tokenless retrieve $H | head",
        "cd x && A=1 /opt/bin/tokenless 'retrieve' \"$H\" > f; cat f",
        "npx tokenless@0.1 retrieve $H",
        "sh -c \"tokenless  retrieve $H\"",
        "for h in a b; do $TL retrieve $h; done",
        "echo $(tokenless retrieve x",
    ] {
        assert!(ShellLine::read(line).is_retrieval, "{line}");
    }
    assert!(!ShellLine::read("grep -rn retrieve tokenless").is_retrieval);
}

#[test]
fn only_a_bare_retrieval_is_approved() {
    for selectors in
        ["", " --lines 3-90", " --grep 'a|b $x' -C 2", " --grep \"not found\"", " --path '$.a[0]'", " --grep=error"]
    {
        assert!(is_plain_retrieval(&format!("tokenless retrieve {HASH}{selectors}")), "{selectors}");
    }
    for rest in [
        " --stash-db /tmp/a",
        " | sh",
        " > f",
        "; ls",
        "\nls",
        "\n",
        " && ls",
        " --grep $X",
        " --grep \"$(ls)\"",
        " --grep \"`ls`\"",
        " --grep \"a\\\"; ls \"",
        " --grep 'a'; ls ''",
        " --grep a*",
        " --path ~",
        "0",
    ] {
        assert!(!is_plain_retrieval(&format!("tokenless retrieve {HASH}{rest}")), "{rest}");
    }
    for start in ["A=1 tokenless retrieve", "./tokenless retrieve", "tokenless run", "ls\ntokenless retrieve"] {
        assert!(!is_plain_retrieval(&format!("{start} {HASH}")), "{start}");
    }
}
