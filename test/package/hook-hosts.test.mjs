// The command hooks of Qoder, cosh and Codex, fed events in the form that each host documents or sends.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { NOTE, removePackage, SILENT_FAILURE } from "../harness/commands.mjs";
import { Sandbox } from "../harness/sandbox.mjs";
import {
  assertCompressedRun,
  assertWholeRun,
  hashIn,
  mcpRows,
  passingEvent,
  passingRun,
} from "../harness/workload.mjs";

const PATHS = Array.from({ length: 20 }, (_, i) => `/home/dev/project/src/storage/compaction/level_${i}.rs`);
const RETRIEVAL = "tokenless retrieve 0123456789abcdef01234567";
const event = (tool_name, tool_response, more) => passingEvent("", { tool_name, tool_response, ...more });

async function hookOf(t, host) {
  const box = new Sandbox(t);
  await box.postinstall();
  return { box, fire: (sent, env) => box.hook(`${host}/hook.cjs`, { cwd: box.project, ...sent }, { env }) };
}

test("Qoder gets strings that keep the host's remarks", async (t) => {
  const { box, fire } = await hookOf(t, "qoder");
  const shown = async (...args) => (await fire(event(...args)))?.hookSpecificOutput.updatedToolOutput;
  const bash = (more) => shown("Bash", { kind: "completed", stdout: passingRun(), stderr: "", exitCode: 0, ...more });

  const view = await bash({ staleReadFileStateHint: "a.rs has changed" });
  assertCompressedRun(view);
  assert.match(view, /\na\.rs has changed$/);
  assert.equal(await box.tokenless("retrieve", hashIn(view)), passingRun());
  const persistedOutput = { path: box.write("spill", passingRun(3000)), preview: passingRun().slice(0, 2000) };
  assertCompressedRun(await bash({ persistedOutput }), { passing: 3000 });
  const partial = { persistedOutput: { ...persistedOutput, truncated: true } };
  for (const more of [partial, { interrupted: true }, { kind: "backgrounded" }])
    assert.equal(await bash(more), undefined);

  const listing = await shown("Glob", { filenames: PATHS, truncated: true });
  const matches = await shown("Grep", { mode: "content", content: PATHS.map((path) => `${path}:7:needle`).join("\n") });
  for (const text of [listing, matches])
    assert.ok(text.includes("level_19.rs") && text.split("storage").length < 5, text);
  assert.match(listing, /there may be more/);
  const image = { type: "image", data: "AAAA", mimeType: "image/png" };
  const [text, other] = await shown("mcp__demo__rows", [{ type: "text", text: mcpRows(20) }, image]);
  assert.deepEqual(other, image);
  for (const rows of [text.text, await shown("mcp__demo__rows", mcpRows(20))])
    assert.ok(rows.length < mcpRows(20).length / 2);
  assert.equal(await shown("Read", { type: "text", file: { content: passingRun() } }), undefined);

  const failure = {
    hook_event_name: "PostToolUseFailure",
    tool_input: { command: SILENT_FAILURE },
    error: "Exit code 127",
  };
  assert.match((await fire(event("Bash", undefined, failure))).hookSpecificOutput.additionalContext, NOTE);
});

test("Qoder's hook approves a plain retrieval only, and gives way to the user's rules", async (t) => {
  const { box, fire } = await hookOf(t, "qoder");
  const ask = (command) => fire(event("Bash", undefined, { hook_event_name: "PreToolUse", tool_input: { command } }));
  assert.equal((await ask(RETRIEVAL)).hookSpecificOutput.permissionDecision, "allow");
  for (const command of [`${RETRIEVAL}; ls`, `${RETRIEVAL} > file`, "ls"]) assert.equal(await ask(command), undefined);

  box.write(".qoder/settings.json", '{ /* mine */ "permissions": { "deny": ["Bash(tokenless:*)"] } }');
  assert.equal(await ask(RETRIEVAL), undefined);
  const reply = await fire(event("Bash", { kind: "completed", stdout: passingRun() }));
  assertWholeRun(reply?.hookSpecificOutput.updatedToolOutput ?? passingRun());
});

test("Cosh-NG gets results and tool definitions, and the legacy shell nothing", async (t) => {
  const box = new Sandbox(t, { ownPackage: true });
  await box.tokenless("install", "cosh");
  const folder = join(box.home, ".copilot-shell/extensions/tokenless");
  const { hooks } = JSON.parse(box.read(join(folder, "cosh-extension.json")));
  async function fire(sent, env = { COSH_RUNTIME: "cosh-ng" }) {
    const { command, name } = hooks[sent.hook_event_name][0].hooks[0];
    assert.ok(name, "the host skips a hook without a name");
    const line = command.replace(/\$\{extensionPath\}/, folder);
    const stdout = await box.ok("sh", ["-c", line], { input: JSON.stringify(sent), env });
    return stdout === "" ? undefined : JSON.parse(stdout).hookSpecificOutput;
  }
  const response = { llmContent: passingRun(), returnDisplay: passingRun() };
  const result = event("shell", response);
  assertCompressedRun((await fire(result)).updatedToolResponse);
  assert.equal(await fire(event("read_file", response)), undefined);
  const rows = await fire(event("mcp__demo__rows", { llmContent: mcpRows(20) }, { tool_input: {} }));
  assert.ok(rows.updatedToolResponse.length < mcpRows(20).length / 2);

  const parameters = { title: "Arguments", type: "object", properties: { path: { title: "Path", type: "string" } } };
  const tools = ["b", "a"].map((name) => ({ name, description: "Lists   the rows.\n\n\n\nIn order.", parameters }));
  const request = { hook_event_name: "BeforeModel", llm_request: { messages: [], config: { tools } } };
  const { llm_request } = await fire(request);
  assert.deepEqual(Object.keys(llm_request), ["config"]);
  assert.deepEqual(
    llm_request.config.tools.map(({ name }) => name),
    ["b", "a"],
  );
  assert.ok(JSON.stringify(llm_request.config.tools).length < JSON.stringify(tools).length);

  for (const sent of [result, request]) assert.equal(await fire(sent, {}), undefined);
  await removePackage(box);
  assert.equal(await fire(result), undefined);
  await box.ok(join(box.adapters, "cosh/scripts/uninstall.sh"));
  assert.ok(!existsSync(folder));
});

test("Codex's MCP results stay whole where a view would be wrong or could not be undone", async (t) => {
  const { box, fire } = await hookOf(t, "codex");
  const mcp = (response, more) => event("mcp__demo__rows", response, { tool_input: {}, tool_use_id: "call", ...more });
  const text = (count) => ({ content: [{ type: "text", text: mcpRows(count) }] });
  const structured = mcp({ content: [], structuredContent: { rows: JSON.parse(mcpRows(40)) } });
  assert.match((await fire(structured)).stopReason, /row-39/);
  const huge = JSON.stringify(structured).replace('"id":1,', '"id":12345678901234567891,');
  assert.equal(await box.hook("codex/hook.cjs", huge), undefined);
  assert.equal(await fire(mcp(text(20), { tool_use_id: "exec-1" })), undefined);
  assert.equal(await fire(mcp({ content: [...text(20).content, { type: "image", data: "AAAA" }] })), undefined);

  box.write(join(box.home, ".profile"), "PATH=/nowhere\n");
  assert.doesNotMatch((await fire(mcp(text(400))))?.stopReason ?? "", /tokenless retrieve/);
});

test("Codex's commands are not rewritten where a rule could apply", async (t) => {
  const { box, fire } = await hookOf(t, "codex");
  box.addCommand("rtk", 'echo "rtk $2"');
  box.write(join(box.home, ".profile"), `PATH='${box.env.PATH}'\n`);
  async function rewritten(command, rules) {
    box.write(join(box.home, ".codex/rules/default.rules"), rules);
    const sent = event("Bash", undefined, { hook_event_name: "PreToolUse", tool_input: { command } });
    return (await fire(sent, { TOKENLESS_RTK_ENABLED: "1" }))?.hookSpecificOutput.updatedInput.command;
  }
  assert.equal(await rewritten("ls src", "# ls is fine\nprefix_rule(pattern = ['du'])"), "rtk ls src");
  for (const [command, pattern] of [
    ["/bin/ls src", '["ls"]'],
    ["ls src", '["rtk"]'],
    ["ls src", '["l" + "s"]'],
    ["ls src", String.raw`["\x6cs"]`],
    ["git branch -D old", '["du"]'],
  ]) {
    assert.equal(await rewritten(command, `prefix_rule(pattern = ${pattern})`), undefined, pattern);
  }
});

test("`tokenless run` keeps input, status and signals when it runs inside Node", async (t) => {
  const box = new Sandbox(t);
  const run = (script, input) => box.run("tokenless", ["run", "--", "sh", "-c", script], { input });
  assert.deepEqual(await run("cat; exit 3", "typed"), { status: 3, stdout: "typed", stderr: "" });
  const trapping = "trap 'echo cleaned; exit 9' TERM; kill -TERM $PPID; while :; do sleep 0.05; done";
  assert.deepEqual(await run(trapping), { status: 9, stdout: "cleaned\n", stderr: "" });
  assert.deepEqual(await run("echo before; kill -TERM $$"), { status: null, stdout: "before\n", stderr: "" });
});
