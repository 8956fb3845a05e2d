// The real OpenCode with the plugin: what the model is shown.

import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call } from "../harness/model.mjs";
import { bash, MCP_CONFIG, OpenCode } from "../harness/opencode.mjs";
import {
  assertCompressedRun,
  assertWholeRun,
  FAILING,
  hashIn,
  mcpRows,
  PASSING,
  passingRun,
  sourceFile,
  writeCrate,
} from "../harness/workload.mjs";

const retrieve = (id, of, selector) => (model) =>
  call(id, "tokenless_retrieve", { hash: hashIn(model.result(of)), ...selector });

test("test runs are compressed, a printed file stays exact, and the tool gives originals back", async (t) => {
  const opencode = await OpenCode.installed(t);
  const { box, model } = opencode;
  writeCrate(box);
  await opencode.run([
    bash("pass", PASSING),
    bash("fail", FAILING),
    bash("print", "cat src/limits.rs"),
    retrieve("back", "fail"),
    retrieve("part", "pass", { grep: "number_77 " }),
  ]);

  assertCompressedRun(model.result("pass"));
  assertCompressedRun(model.result("fail"), { failed: true });
  assert.equal(model.result("print"), sourceFile());
  assertWholeRun(model.result("back"));
  assert.match(model.result("part"), /number_77 \.\.\. ok/);
  assert.doesNotMatch(model.result("part"), /number_78/);
  const tool = model.requests[0].tools.find(({ name }) => name === "tokenless_retrieve");
  assert.deepEqual(tool.parameters.required, ["hash"]);
});

test("truncated output is compressed from the whole file, and retrieved in pages", async (t) => {
  const opencode = await OpenCode.installed(t);
  const { box, model } = opencode;
  // OpenCode can miss what is still in the pipe when a command exits.
  box.write("bin/cargo", `#!/bin/sh\ncat <<'END'\n${passingRun(3000)}END\nsleep 1\n`, { mode: 0o755 });
  await opencode.run([bash("pass", "bin/cargo test"), retrieve("back", "pass")]);

  assertCompressedRun(model.result("pass"), { passing: 3000 });
  assert.match(model.result("back"), /running 3000 tests\ntest passes_for_input_number_0 /);
  assert.match(model.result("back").split("\n").at(-1), /lines/);
  assert.doesNotMatch(model.result("back"), /truncated/);
});

test("glob and MCP results shrink, and keep what they found", async (t) => {
  const opencode = await OpenCode.installed(t, { config: MCP_CONFIG });
  const { box, model } = opencode;
  for (let i = 0; i < 12; i++) box.write(`src/storage/compaction/level_${i}.rs`, "needle\n");
  await opencode.run([call("glob", "glob", { pattern: "**/*.rs" }), call("mcp", "demo_rows", { count: 20 })]);

  assert.ok(model.result("glob").split(box.project).length < 12, model.result("glob"));
  for (let i = 0; i < 12; i++) assert.ok(model.result("glob").includes(`level_${i}.rs`));
  assert.ok(model.result("mcp").length < mcpRows(20).length / 2, model.result("mcp"));
  assert.match(model.result("mcp"), /row-19/);
});

test("the tool serves a resumed conversation its own markers, and no other conversation", async (t) => {
  const opencode = await OpenCode.installed(t);
  const { box, model } = opencode;
  writeCrate(box);
  await opencode.run([bash("pass", PASSING)]);
  await opencode.run([retrieve("resumed", "pass")], ["--continue"]);
  await opencode.run([retrieve("stranger", "pass")]);

  assertWholeRun(model.result("resumed"));
  assert.match(model.result("stranger"), /^Cannot retrieve: /);
});

test("an agent that may not use the tool is sent no view that needs it", async (t) => {
  const opencode = await OpenCode.installed(t);
  const { box, model } = opencode;
  writeCrate(box);
  const explore = call("task", "task", { description: "d", prompt: "run the tests", subagent_type: "explore" });
  await opencode.run([explore, bash("pass", PASSING), "found nothing"]);

  assert.ok(!model.requests[1].tools.some(({ name }) => name === "tokenless_retrieve"));
  assertWholeRun(model.result("pass"));
});

test("the host works after `npm uninstall -g` and without the adapters, and uninstall.sh tidies up", async (t) => {
  const opencode = await OpenCode.start(t, { ownPackage: true });
  const { box, model, folder } = opencode;
  const config = box.read(join(folder, "opencode.json"));
  await box.tokenless("install", "opencode");
  assert.equal(box.read(join(folder, "opencode.json")), config);
  await box.ok("npm", ["uninstall", "--global", "--offline", "--prefix", box.prefix, "tokenless"]);
  writeCrate(box);
  const runs = [await opencode.run([bash("gone", PASSING)])];
  rmSync(join(box.adapters, "opencode/index.js"));
  runs.push(await opencode.run([bash("bare", PASSING)]));

  for (const id of ["gone", "bare"]) assertWholeRun(model.result(id));
  for (const { stderr } of runs) assert.doesNotMatch(stderr, /plugin/i);
  assert.ok(!model.requests.some(({ tools }) => tools.some(({ name }) => name === "tokenless_retrieve")));
  await box.ok(join(box.adapters, "opencode/scripts/uninstall.sh"));
  assert.deepEqual(readdirSync(join(folder, "plugins")), []);
});
