// Both versions of the real AgentScope against the mock model: the example of the docs, and then
// several agents that share its middleware.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { CHECKOUT } from "../harness/isolate.mjs";
import { call } from "../harness/model.mjs";
import { examples, installWheels } from "../harness/python.mjs";
import { Sandbox } from "../harness/sandbox.mjs";
import {
  assertCompressedRun,
  assertReading,
  assertWholeRun,
  cargoBin,
  FAILING,
  hashIn,
  MCP_SERVER,
  mcpRows,
  PASSING,
  writeCrate,
} from "../harness/workload.mjs";

const VERSIONS = [
  { major: 2, heading: "AgentScope 2.x", shellTool: "Bash", readTool: "Read", rowsTool: "mcp__demo__rows" },
  {
    major: 1,
    heading: "AgentScope 1.0.x",
    shellTool: "execute_shell_command",
    readTool: "view_text_file",
    rowsTool: "rows",
  },
];

const orders = Array.from({ length: 1000 }, (_, n) => `{"id": ${n}, "item": "part ${n * 7919}"}`);
const ORDERS = `[${orders.join(", ")}]`;

/** A step that asks for the original behind an earlier result's marker. */
const retrieve = (id, of, more) => (model) =>
  call(id, "tokenless_retrieve", { hash: `<<tokenless:${hashIn(model.result(of))}>>`, ...more });

for (const { major, heading, shellTool, readTool, rowsTool } of VERSIONS) {
  test(heading, async (t) => {
    const box = new Sandbox(t, { path: [cargoBin()] });
    const model = await box.model();
    const python = await installWheels(box, `agentscope-${major}`);
    writeCrate(box);
    box.write("example.py", examples(heading));
    const shell = (id, command) => call(id, shellTool, { command });
    const read = (id) => call(id, readTool, { file_path: join(box.project, "src/limits.rs") });

    model.script(call("orders", "list_orders"), retrieve("all orders", "orders"), "done");
    model.script(
      [shell("pass", PASSING), call("notes", "notes"), call("rows", rowsTool, { count: 1000 })],
      shell("fail", FAILING),
      retrieve("whole", "pass", { lines: "", grep: "" }),
      retrieve("part", "pass", { grep: "number_77 " }),
      retrieve("unseen", "orders"),
      retrieve("typed", "orders"),
      [read("first"), read("parallel")],
      read("again"),
      "done",
    );
    model.script(read("other agent"), retrieve("foreign", "pass"), "done");
    model.script(read("after clearing"), retrieve("forgotten", "pass"), "done");
    model.script(shell("no way back", PASSING), "done");
    const env = { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: "dummy" };
    const driver = join(CHECKOUT, `test/python/agentscope_${major}.py`);
    const { status, stderr } = await box.run(python, [driver, MCP_SERVER], { env, timeout: 600_000 });
    assert.equal(status, 0, stderr);
    assert.doesNotMatch(stderr, /left as/);

    await t.test("the example shows a view, and gives the original back", () => {
      assert.ok(model.result("orders").length < ORDERS.length / 5);
      assert.equal(model.result("all orders"), ORDERS);
    });

    await t.test("commands and MCP results are compressed, and an undeclared tool's text is kept", () => {
      assertCompressedRun(model.result("pass"));
      assertCompressedRun(model.result("fail"), { failed: true });
      if (major === 1) assert.match(model.result("fail"), /^<returncode>101<\/returncode><stdout>.*<\/stderr>$/s);
      assert.ok(model.result("rows").length < mcpRows(1000).length / 10, model.result("rows").slice(0, 300));
      assert.equal(model.result("notes"), ORDERS);
    });

    await t.test("only markers in the current model call are served", () => {
      assertWholeRun(model.result("whole"));
      assert.match(model.result("part"), /^\d+:test passes_for_input_number_77 \.\.\. ok\n?$/);
      for (const id of ["unseen", "typed", "foreign", "forgotten"]) {
        assert.match(model.result(id), /^Cannot retrieve: \w+ is not among the markers shown/, id);
      }
    });

    await t.test("memory folds only what this agent's model still holds", () => {
      const whole = ["first", "parallel", "other agent", "after clearing"].map((id) => [id, "whole"]);
      assertReading(model, { ...Object.fromEntries(whole), again: "folded" });
    });

    await t.test("an agent that cannot retrieve loses nothing", () => assertWholeRun(model.result("no way back")));

    await t.test("tool definitions are compressed", () => {
      const { tools } = model.requests.find(({ results }) => results.has("pass"));
      assert.match(tools.find(({ name }) => name === "notes").description, /^Lists the notes\.\s{1,2}All of them\.$/);
    });
  });
}
