//! One program of a shell line, with the launchers in front of it taken off.

/// A launcher's words, its options that take a value, and how many operands come before the program that it runs.
const LAUNCHERS: &[(&str, &str, usize)] = &[
    ("sudo", "-u -g -C -D", 0),
    ("env", "-u -C", 0),
    ("time", "-f -o", 0),
    ("nice", "-n", 0),
    ("nohup", "", 0),
    ("command", "", 0),
    ("exec", "", 0),
    ("stdbuf", "-i -o -e", 0),
    ("timeout", "-s -k --signal --kill-after", 1),
    ("xargs", "-I -n -P -L -d -s -E", 0),
    ("npx", "-p --package", 0),
    ("bunx", "-p --package", 0),
    ("pnpx", "", 0),
    ("npm exec", "-w --workspace --package", 0),
    ("pnpm exec", "", 0),
    ("pnpm dlx", "", 0),
    ("yarn exec", "", 0),
    ("yarn dlx", "", 0),
    ("uvx", "--from --with --python -p", 0),
    ("uv tool run", "--from --with --python -p", 0),
    ("uv run", "--with --python -p --project --directory --package --group --extra --env-file", 0),
    ("poetry run", "", 0),
    ("pipenv run", "", 0),
    ("pdm run", "", 0),
    ("conda run", "-n -p", 0),
    ("bundle exec", "", 0),
    ("tokenless run", "", 0),
];

/// Stands for the operands that `xargs` will supply.
const SUPPLIED: &str = "{}";

#[derive(Debug, PartialEq)]
pub struct Program {
    /// Without its folder, version or `.exe`: `pytest` for `.venv/bin/pytest` and for `python3.12 -m pytest`.
    pub name: String,
    pub args: Vec<String>,
}

impl Program {
    pub fn of(words: &[String]) -> Option<Self> {
        let (mut name, mut args) = (base_name(words.first()?), &words[1..]);
        let mut supplied = false;
        while let Some([next, rest @ ..]) = launched(name, args) {
            supplied |= name == "xargs";
            (name, args) = (base_name(next), rest);
        }
        let args = args.iter().cloned().chain(supplied.then(|| SUPPLIED.to_owned())).collect();
        Some(Self { name: name.to_owned(), args })
    }

    /// The arguments that are neither options nor the values of the options in `valued`, a list with spaces.
    pub fn operands(&self, valued: &str) -> Vec<&str> {
        let mut operands = Vec::new();
        let mut args = self.args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            if arg == "--" {
                operands.extend(args.by_ref());
            } else if listed(valued, arg) {
                args.next();
            } else if !arg.starts_with('-') {
                operands.push(arg);
            }
        }
        operands
    }

    pub fn subcommand(&self) -> &str {
        self.operands("-C -c --git-dir --work-tree --prefix --filter -f").first().copied().unwrap_or_default()
    }

    /// Whether one of the short options, alone or in a cluster, or one of the long ones is given.
    pub fn has_option(&self, short: &str, long: &str) -> bool {
        self.args.iter().take_while(|arg| *arg != "--").any(|arg| match arg.strip_prefix('-') {
            Some(cluster) if !cluster.starts_with('-') => cluster.chars().any(|flag| short.contains(flag)),
            _ => listed(long, arg.split('=').next().unwrap_or_default()),
        })
    }

    /// The arguments that follow any of these options.
    pub fn values<'a>(&'a self, options: &'a str) -> impl Iterator<Item = &'a str> {
        self.args.windows(2).filter(|pair| listed(options, &pair[0])).map(|pair| pair[1].as_str())
    }

    /// The shell line that this program is given to run.
    pub fn script(&self) -> Option<String> {
        match self.name.as_str() {
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "su" if self.has_option("c", "") => {
                self.operands("-o").last().map(|script| (*script).to_owned())
            }
            "eval" => Some(self.args.join(" ")),
            _ => None,
        }
    }
}

/// Whether `word` is in a list of words with spaces between them.
pub fn listed(list: &str, word: &str) -> bool {
    !word.is_empty() && list.split(' ').any(|entry| entry == word)
}

pub fn base_name(word: &str) -> &str {
    if word.starts_with('$') && !word.contains('/') {
        return word;
    }
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.split('@').next().unwrap_or(name);
    let name = [".exe", ".cmd", ".bat"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        stem @ ("python" | "pip") => stem,
        _ => name,
    }
}

/// The command that a launcher runs.
fn launched<'a>(name: &str, args: &'a [String]) -> Option<&'a [String]> {
    if name == "python" {
        let module = args.iter().take_while(|arg| arg.starts_with('-')).position(|arg| arg == "-m")?;
        return args.get(module + 1..);
    }
    LAUNCHERS.iter().find_map(|&(launcher, valued, operands)| {
        let subcommands = launcher.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
        let mut rest = args;
        for word in subcommands.split_whitespace() {
            rest = rest.split_first().filter(|(first, _)| *first == word)?.1;
        }
        while let Some(arg) = rest.first().filter(|arg| arg.starts_with('-') || arg.contains('=')) {
            rest = rest.get(1 + usize::from(listed(valued, arg))..)?;
        }
        rest.get(operands..)
    })
}
