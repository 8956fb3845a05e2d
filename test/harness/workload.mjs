// What the agent does in the host tests: a real Cargo project to test and read, and an MCP server.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

export const PASSING = "cargo test --offline --lib passes";
export const FAILING = "cargo test --offline --lib";

/** The script of the test MCP server. Its tools are `rows` and `fail`. */
export const MCP_SERVER = fileURLToPath(new URL("mcp-server.mjs", import.meta.url));

/** The toolchain's own folder, for a sandbox's PATH: rustup's proxies need the real HOME. */
export const cargoBin = () => dirname(execFileSync("rustup", ["which", "cargo"], { encoding: "utf8" }).trim());

/** A source file of distinct lines, long enough for context memory to fold a second reading. */
export const sourceFile = (lines = 240) =>
  Array.from(
    { length: lines },
    (_, i) => `    pub const LIMIT_${i}: usize = ${i * 37} + offset(${i % 7}, "item ${i}");\n`,
  ).join("");

/** Writes a crate with `passing` tests that pass and one that fails, and `src/limits.rs` to print. */
export function writeCrate(box, passing = 120) {
  const tests = Array.from({ length: passing }, (_, i) => `#[test]\nfn passes_for_input_number_${i}() {}\n`);
  box.write("Cargo.toml", '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n');
  box.write(
    "src/lib.rs",
    `${tests.join("")}#[test]\nfn totals_add_up() { assert_eq!(40 + 1, 42, "the total is off"); }\n`,
  );
  box.write("src/limits.rs", sourceFile());
}

/** The hash that a view's notice names. */
export function hashIn(view) {
  const match = /tokenless(?: retrieve |:)([0-9a-f]{24})/.exec(view);
  assert.ok(match, `no retrieval notice in:\n${view}`);
  return match[1];
}

const passingLines = (text) => text.match(/^test passes_for_input_number_\d+ \.\.\. ok$/gm)?.length ?? 0;

/** Asserts that text is a view of a run of `writeCrate`'s tests that keeps what the agent needs. */
export function assertCompressedRun(text, { failed = false, passing = 120 } = {}) {
  assert.ok(passingLines(text) < 10, `the passing tests were not folded:\n${text.slice(0, 2000)}`);
  assert.match(text, new RegExp(`test result: ${failed ? "FAILED" : "ok"}\\. ${passing} passed`));
  if (failed)
    for (const fact of ["totals_add_up", "the total is off", "left: 41"]) assert.ok(text.includes(fact), text);
  hashIn(text);
}

/** Asserts that text holds the whole of such a run. */
export function assertWholeRun(text, { passing = 120 } = {}) {
  assert.equal(passingLines(text), passing, text.slice(0, 2000));
  assert.match(text, /test result: /);
}

/** Asserts that a reading of `sourceFile()` shows every line, or that context memory folded it. */
export function assertReading(model, expected) {
  const seen = Object.keys(expected).map((id) => {
    const lines = model.result(id).match(/pub const LIMIT_\w+:/g)?.length ?? 0;
    return [id, lines === 240 ? "whole" : lines > 0 && lines < 40 ? "folded" : model.result(id)];
  });
  assert.deepEqual(Object.fromEntries(seen), expected);
}

/** Output in the form of a passing `cargo test`, for tests that run no host. */
export const passingRun = (passing = 120) =>
  [
    `\nrunning ${passing} tests`,
    ...Array.from({ length: passing }, (_, i) => `test passes_for_input_number_${i} ... ok`),
    `\ntest result: ok. ${passing} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s\n`,
  ].join("\n");

/** Claude Code's command-hook event for a `cargo test` that printed `stdout`. */
export const passingEvent = (stdout = passingRun(), more = {}) => ({
  hook_event_name: "PostToolUse",
  session_id: "s",
  tool_name: "Bash",
  tool_input: { command: "cargo test" },
  tool_response: { stdout, stderr: "", interrupted: false, isImage: false },
  ...more,
});

/** The records that the MCP tool `rows` returns, as indented JSON. */
export const mcpRows = (count) =>
  JSON.stringify(
    Array.from({ length: count }, (_, id) => ({ id, name: `row-${id}`, size: id * 3 })),
    null,
    4,
  );
