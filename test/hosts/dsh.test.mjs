// The real DeepSeek Harness with the plugin: what the model is shown.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { NOTE, removePackage, retrieveStep, SILENT_FAILURE, writeRun } from "../harness/commands.mjs";
import { call } from "../harness/model.mjs";
import { newNodeBin, pinnedBin } from "../harness/pins.mjs";
import { Sandbox } from "../harness/sandbox.mjs";
import { assertCompressedRun, assertWholeRun, MCP_SERVER, mcpRows, sourceFile } from "../harness/workload.mjs";

const bash = (id, command) => call(id, "bash", { command, description: "d" });
const PATCHES = `# My own rows.
- insert:
    - id: mcp-demo
      name: '@deepseek-ai/dsh-mcp-client'
      config: { serverName: demo, transport: stdio, command: node, args: [!!js '"${MCP_SERVER}"'] }
`;

async function installed(t, options) {
  const box = new Sandbox(t, { ...options, path: [pinnedBin("dsh"), newNodeBin()] });
  const model = await box.model();
  const file = box.write(join(box.home, ".dsh/cordis.patch.yml"), PATCHES);
  box.write("limits.rs", sourceFile());
  await box.tokenless("install", "dsh");
  const run = (...steps) => {
    model.script(...steps);
    const env = { DEEPSEEK_API_KEY: "dummy", DEEPSEEK_BASE_URL: `${model.url}/v1` };
    return box.ok("dsh", ["--profile", "headless", "do the task"], { env });
  };
  return { box, model, file, run };
}

test("results and tool definitions shrink, and only the conversation itself gets originals back", async (t) => {
  const { box, model, run } = await installed(t);
  await run(
    [bash("pass", writeRun(box, 120)), bash("fail", writeRun(box, 121, 3)), bash("silent", SILENT_FAILURE)],
    [bash("huge", writeRun(box, 3000)), bash("print", "cat limits.rs")],
    call("mcp", "mcp__demo__rows", { count: 20 }),
    retrieveStep("back", "pass"),
    retrieveStep("start", "huge", { lines: "1-5" }),
  );
  await run(retrieveStep("stranger", "pass"));

  assertCompressedRun(model.result("pass"));
  assertCompressedRun(model.result("fail"), { passing: 121 });
  assert.match(model.result("fail"), /\n\[exit code: 3\]$/);
  assert.match(model.result("silent"), NOTE);
  assertCompressedRun(model.result("huge"), { passing: 3000 });
  assert.match(model.result("start"), /running 3000 tests/);
  assert.equal(model.result("print"), sourceFile());
  assert.ok(model.result("mcp").length < mcpRows(20).length / 2, model.result("mcp"));
  assertWholeRun(model.result("back"));
  assert.match(model.result("stranger"), /Cannot retrieve: /);
  const { description } = model.requests.at(-3).tools.find(({ name }) => name === "mcp__demo__rows");
  assert.match(description, /the rows/);
  assert.doesNotMatch(description, / {3}|\n{3}/);
});

test("text is folded only while the model holds it", async (t) => {
  const { model, run } = await installed(t);
  const print = (id) => bash(id, "cat limits.rs");
  const task = call("task", "subagent", { description: "d", prompt: "read it", run_in_background: false });
  // So many tokens make the host prune and compact.
  const pressure = { calls: [bash("pressure", "true")], inputTokens: 990_000 };
  await run(
    [print("first"), print("parallel")],
    print("again"),
    task,
    print("subagent"),
    "read",
    pressure,
    print("after"),
  );

  for (const id of ["first", "parallel", "subagent", "after"]) assert.equal(model.result(id), sourceFile(), id);
  assert.ok(model.result("again").length < sourceFile().length / 4, model.result("again"));
  assert.notEqual(model.requests.at(-1).results.get("first")?.text, sourceFile());
});

test("the host works without the package, and uninstall.sh restores the patch list", async (t) => {
  const { box, model, file, run } = await installed(t, { ownPackage: true });
  await removePackage(box);
  await run(bash("gone", writeRun(box, 120)));
  rmSync(join(box.adapters, "dsh/index.js"));
  await run(bash("bare", writeRun(box, 120)));
  for (const id of ["gone", "bare"]) assertWholeRun(model.result(id));
  await box.ok(join(box.adapters, "dsh/scripts/uninstall.sh"));
  assert.equal(box.read(file), PATCHES);
});
