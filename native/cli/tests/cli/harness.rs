use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Home(pub TempDir);

pub struct Done {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Writes a file below `~/.tokenless`.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(".tokenless").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tokenless"));
        command.args(args).env_clear().env("HOME", self.0.path()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str], input: impl AsRef<[u8]>) -> Done {
        finish(&mut self.command(args), input)
    }
}

pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Done {
    let mut child = command.spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    std::thread::spawn(move || stdin.write_all(&input));
    let done = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Done { code: done.status.code().unwrap(), out: text(done.stdout), err: text(done.stderr) }
}

impl Done {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON: {}{}", self.out, self.err))
    }
}

/// A Cargo test run that compresses well; `salt` makes it unlike any other.
pub fn passing_run(salt: &str) -> String {
    let tests: String = (1..=40).map(|n| format!("test {salt}::case_{n} ... ok\n")).collect();
    format!("{tests}test result: ok. 40 passed; 0 failed\n")
}

pub fn post_tool(content: &str) -> Value {
    json!({
        "protocol_version": 2,
        "operation": "post_tool",
        "attribution": { "agent_id": "test", "session_id": "s" },
        "input": {
            "result_kind": "tool", "tool_name": "Bash", "content": content, "status": "success",
            "content_origin": "command_output", "output_optimization": "none", "command": "cargo test",
            "capabilities": { "replace_output": true, "replace_with_text": true, "recovery": { "kind": "shell" } },
        },
    })
}
