// `npm run fuzz -- [--minutes N] [PARSER…]`: fuzzes each parser for that much CPU time, ten minutes unless given.
// It needs cargo-fuzz, a C++ compiler and a POSIX shell. Inputs, logs and findings are in `target/fuzz`.

import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { generate } from "./bench/inputs.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const FIXTURES = "native/core/tests/fixtures";
const fixtures = fs
  .readdirSync(FIXTURES, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".txt"))
  .map((name) => {
    const [head = "", ...output] = fs.readFileSync(join(FIXTURES, name), "utf8").split("\n---\n");
    return { command: head.split("\n")[0]?.slice(2) ?? "", output: output.join("\n---\n") };
  });
const outputs = fixtures.map(({ output }) => output);

/** @param {string[]} kinds */
const generated = (...kinds) =>
  kinds.flatMap((kind) => [400, 2000, 7000].map((size) => generate(kind, size, 1).content));

const TOOL = {
  name: "search",
  description: "Finds **issues**.\n\n## Use\n- Never pass `all`. Give a query, as in:\n```\nis:open\n```\n".repeat(5),
  inputSchema: { type: "object", properties: { q: { $ref: "#/$defs/q", title: "Q" } }, $defs: { q: {}, unused: {} } },
};
/** @param {string} operation @param {object} input */
const request = (operation, input) =>
  JSON.stringify({ protocol_version: 2, operation, attribution: { agent_id: "a" }, input });
const MARKER = "tokenless retrieve a01234567890123456789012";
const capabilities = { recovery: { kind: "shell" } };
const result = { result_kind: "tool", tool_name: "Bash", status: "error", content_origin: "command_output" };

/** One call as Claude Code, Codex, any other agent and OpenCode record it. @param {string} output */
function transcripts(output) {
  const [input, timestamp] = [{ command: "cargo test" }, "2030-01-01T00:00:00Z"];
  const use = { type: "tool_use", id: "1", name: "Bash", input };
  const answer = { type: "tool_result", tool_use_id: "1", content: output, is_error: true };
  const call = { type: "function_call", call_id: "1", name: "rows", namespace: "mcp__db", arguments: "{}" };
  const state = { status: "completed", input, output, time: { start: 1, compacted: 2 }, metadata: { exit: 1 } };
  return [
    [use, answer].map((block) => ({
      type: "user",
      timestamp,
      message: { content: [block], usage: { input_tokens: 9 } },
    })),
    [call, { type: "function_call_output", call_id: "1", output }].map((payload) => ({
      type: "response_item",
      payload,
    })),
    [{ event: "compact" }, { tool: "Bash", input, output, exit_code: 1 }],
    [{ type: "tool", tool: "bash", callID: "1", state }],
  ].map((lines) => lines.map((line) => JSON.stringify(line)).join("\n"));
}

/** What each parser's search starts from. @type {Record<string, string[]>} */
const SEEDS = {
  shell: [...fixtures.map(({ command }) => command), `${MARKER} --grep 'a b' -C 2`, 'bash -c "A=$(cat <<E\nb\nE\n)"'],
  output: [...outputs, ...generated("log", "columns")],
  git: fixtures
    .filter(({ command }) => command.includes("git "))
    .flatMap(({ output }) => [output, output.replace(/^@@ .*/gm, "@@ -1,900 +1,900 @@")]),
  files: generated("search", "listing", "columns", "file read"),
  json: [...generated("json"), JSON.stringify([TOOL, TOOL, { inner: JSON.stringify(TOOL) }], null, 2)],
  table: generated("csv").flatMap((text) => [text, text.replaceAll(",", "\t"), text.replace(/[^,\n]+/g, '"$&"')]),
  html: generated("html"),
  schema: [TOOL, [TOOL], { tools: [{ type: "function", function: TOOL }] }].map((value) => JSON.stringify(value)),
  request: [
    request("post_tool", { ...result, content: "\ud800 EACCES", output_optimization: "none", capabilities }),
    request("before_model", { tools: [TOOL], visible_context: MARKER, capabilities }),
    request("retrieve", { hash_or_marker: MARKER, visible_markers: [MARKER] }),
    ...["2-4", "a+", "$..name"].map((selector) => `${selector}\n${JSON.stringify([TOOL], null, 1)}`),
  ],
  tokens: outputs.map((output) => output.slice(0, 400)),
  transcript: [
    ...generated("test run"),
    "Exit code 1\nno",
    "Wall time: 1\nOutput:\n[]",
    "<persisted-output>a</persisted-output>",
  ].flatMap(transcripts),
};

const { values, positionals } = parseArgs({ allowPositionals: true, options: { minutes: { type: "string" } } });
const host = execFileSync("rustc", ["--print", "host-tuple"], { encoding: "utf8" }).trim();
execFileSync("cargo", "fuzz build --fuzz-dir native/fuzz --target-dir target/fuzz -s none --features link".split(" "), {
  stdio: "inherit",
  env: { ...process.env, CARGO_PROFILE_RELEASE_LTO: "off", CARGO_PROFILE_RELEASE_STRIP: "none" },
});

for (const parser of positionals.length > 0 ? positionals : Object.keys(SEEDS)) {
  const folder = join("target/fuzz", parser);
  fs.mkdirSync(folder, { recursive: true });
  for (const [index, seed] of (SEEDS[parser] ?? []).entries()) fs.writeFileSync(join(folder, `seed-${index}`), seed);
  const options = ["-max_len=12000", "-timeout=20", `-artifact_prefix=${folder}-`];
  const limited = `ulimit -c 0; ulimit -St ${Math.round(Number(values.minutes ?? 10) * 60)}; exec "$@"`;
  const { signal } = spawnSync("sh", ["-c", limited, "sh", `target/fuzz/${host}/release/parsers`, ...options, folder], {
    stdio: ["ignore", "ignore", fs.openSync(`${folder}.log`, "w")],
    env: { ...process.env, PARSER: parser },
  });
  const inputs = [...fs.readFileSync(`${folder}.log`, "utf8").matchAll(/^#(\d+)/gm)].at(-1)?.[1];
  const isClean = signal === "SIGXCPU";
  console.log(`${parser}: ${isClean ? "no fault" : `see ${folder}.log`} after ${inputs} inputs or more`);
  if (!isClean) process.exitCode = 1;
}
