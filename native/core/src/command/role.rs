//! What a single program puts on its output.

use super::program::{Program, base_name, listed};
use crate::compress::scan::digits;

/// Programs that print files as they are, or pass their input on, with the options of theirs that take a value.
const PRINTERS: &[(&str, &str)] = &[
    (
        "cat tac less more bat batcat zcat bzcat xzcat zstdcat rev expand unexpand type Get-Content",
        "-r -l --line-range",
    ),
    ("head tail", "-n -c --lines --bytes"),
    ("nl pr", "-b -n -s -v -w"),
    ("cut fold fmt column paste", "-d -f -c -b -w"),
    ("sort uniq", "-k -t -o"),
    ("diff comm sdiff colordiff", "-U -C -x"),
    ("xxd od hexdump strings iconv", "-l -s -f -t"),
];

/// Programs whose first operand is a script that selects from files or from their input.
const EDITORS: &str = "sed gsed awk gawk mawk jq yq";
const SEARCHERS: &str = "grep egrep fgrep zgrep ggrep rg ag ack ugrep";
const LISTERS: &str = "ls find fd fdfind tree du wc eza exa locate dir";
const INTERPRETERS: &str = "python node ruby perl php deno bun tsx pwsh powershell sh bash";
const SILENT: &str =
    "cd pushd popd export unset set source . mkdir touch rm cp mv chmod ln sleep true false : test exit wait";

/// Calls that read a file, in the languages of `INTERPRETERS`.
const FILE_READS: &[&str] = &[
    "open(",
    "read_text",
    "read_bytes",
    "getsource",
    "readFile",
    "File.read",
    "file_get_contents",
    "Get-Content",
    "cat ",
];

const SEARCH_OPTIONS: &str = "-e -f -A -B -C -m -g -t -T -M --glob --type --include --exclude --exclude-dir --regexp \
    --context --max-count --max-depth";

#[derive(Debug, PartialEq)]
pub enum Role<'a> {
    Silent,
    /// Text that the line itself holds.
    Echo,
    /// Lines of its input, as `head` or `tee` pass them on.
    Filter,
    /// The text of these files. With none named, it only may.
    Prints(Vec<&'a str>),
    Searches,
    Lists,
    Other,
}

pub fn role<'a>(program: &'a Program, fed: bool, inline: Option<&str>) -> Role<'a> {
    let name = program.name.as_str();
    let files_or_filter = |files: Vec<&'a str>| if files.is_empty() { Role::Filter } else { Role::Prints(files) };
    if let Some((_, valued)) = PRINTERS.iter().find(|(names, _)| listed(names, name)) {
        return files_or_filter(program.operands(valued));
    }
    if listed(EDITORS, name) {
        if name.ends_with("sed") && program.has_option("i", "--in-place") {
            return Role::Silent;
        }
        let mut files = program.operands("-e -f -v -F --indent");
        if !files.is_empty() && (name.ends_with('q') || program.values("-e -f").next().is_none()) {
            files.remove(0);
        }
        return files_or_filter(files);
    }
    if is_search(program) {
        return search_role(program, fed);
    }
    match name {
        "echo" | "printf" => Role::Echo,
        "tee" | "tr" => Role::Filter,
        "git" => git_role(program),
        "base64" | "gunzip" | "gzip" | "xz" | "zstd" if program.has_option("dDc", "--decode") => {
            Role::Prints(Vec::new())
        }
        "unzip" if program.has_option("pc", "") => Role::Prints(Vec::new()),
        "tar" if program.has_option("O", "--to-stdout") => Role::Prints(Vec::new()),
        "perl" | "ruby" if program.has_option("np", "") => Role::Prints(Vec::new()),
        _ if listed(SILENT, name) => Role::Silent,
        _ if name.starts_with('$') || hands_over_a_printer(program) || reads_inline(program, inline) => {
            Role::Prints(Vec::new())
        }
        _ if listed(LISTERS, name) => Role::Lists,
        _ => Role::Other,
    }
}

/// The patterns that a search looks for.
pub fn patterns(program: &Program) -> Vec<&str> {
    let named: Vec<&str> = program.values("-e --regexp").collect();
    let first = program.operands(SEARCH_OPTIONS).into_iter().nth(usize::from(program.name == "git"));
    if named.is_empty() { first.into_iter().collect() } else { named }
}

/// Whether it puts padded line numbers before what it prints.
pub fn numbers_lines(program: &Program) -> bool {
    let opens_with_number = |format: &str| {
        let width = format.trim_start_matches([' ', '(']).strip_prefix("\"%").and_then(digits);
        width.is_some_and(|(_, rest)| rest.starts_with('d') && rest.contains("NR"))
    };
    match program.name.as_str() {
        "nl" => true,
        "cat" => program.has_option("nb", "--number"),
        "awk" | "gawk" | "mawk" => {
            let mut prints = program.args.iter().flat_map(|script| script.split("print").skip(1)).peekable();
            prints.peek().is_some() && prints.all(|call| call.strip_prefix('f').is_some_and(opens_with_number))
        }
        _ => false,
    }
}

pub fn is_search(program: &Program) -> bool {
    listed(SEARCHERS, &program.name) || program.name == "git" && program.subcommand() == "grep"
}

fn search_role<'a>(program: &Program, fed: bool) -> Role<'a> {
    let pattern_operands = usize::from(program.values("-e -f --regexp").next().is_none());
    if fed && program.operands(SEARCH_OPTIONS).len() <= pattern_operands {
        Role::Filter
    } else if program.has_option("lLc", "--files --files-with-matches --count") {
        Role::Lists
    } else {
        Role::Searches
    }
}

fn git_role(program: &Program) -> Role<'_> {
    let names_a_blob = |arg: &&str| arg.contains(':') && !arg.contains(['%', '{']);
    match program.subcommand() {
        "show" | "cat-file" => match program.operands("-C -c").into_iter().filter(names_a_blob).collect::<Vec<_>>() {
            blobs if blobs.is_empty() && program.subcommand() == "show" => Role::Other,
            blobs => Role::Prints(blobs),
        },
        "ls-files" | "ls-tree" => Role::Lists,
        _ => Role::Other,
    }
}

/// `docker exec box cat f`, `ssh host 'sed -n 1p f'`, `find -exec cat {} +`: no list of such launchers is complete.
fn hands_over_a_printer(program: &Program) -> bool {
    let last = program.args.len().saturating_sub(1);
    program.args.iter().enumerate().any(|(at, arg)| {
        arg.split([';', '&']).any(|command| {
            let mut words = command.split_whitespace();
            words.next().is_some_and(|word| listed("cat -cat head tail sed awk nl grep rg", base_name(word)))
                && (words.next().is_some() || at < last)
        })
    })
}

fn reads_inline(program: &Program, inline: Option<&str>) -> bool {
    let reads = |script: &str| FILE_READS.iter().any(|call| script.contains(call));
    listed(INTERPRETERS, &program.name) && program.args.iter().map(String::as_str).chain(inline).any(reads)
}
