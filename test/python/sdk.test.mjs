// The SDK's wheel in a clean virtual environment.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { CHECKOUT } from "../harness/isolate.mjs";
import { examples, installWheels, wheels } from "../harness/python.mjs";
import { Sandbox } from "../harness/sandbox.mjs";
import { mcpRows, sourceFile } from "../harness/workload.mjs";

const FIXTURES = join(CHECKOUT, "native/core/tests/fixtures");
const here = (name) => join(CHECKOUT, "test/python", name);

function postTool(session_id, recovery, fields) {
  const capabilities = { replace_output: true, replace_with_text: true, tracks_context: true, recovery };
  const usual = { result_kind: "tool", tool_name: "Bash", status: "success", content_origin: "command_output" };
  const input = { ...usual, output_optimization: "none", capabilities, ...fields };
  return { protocol_version: 2, operation: "post_tool", attribution: { agent_id: "test", session_id }, input };
}

/** Every captured output, with and without a way back, and then structured and awkward texts. */
function requests() {
  const names = readdirSync(FIXTURES, { recursive: true }).filter((name) => name.endsWith(".txt"));
  const captured = names.map((name) => {
    const [, command, code, content] = /^\$ ([^\n]*)\nexit (-?\d+)\n.*?^---\n(.*)/ms.exec(
      readFileSync(join(FIXTURES, name), "utf8"),
    );
    return { command, content, exit_code: Number(code), status: code === "0" ? "success" : "error" };
  });
  const texts = [mcpRows(5), mcpRows(3000), `${mcpRows(30)}\ud83d`, "", "\0 é 字 😀\r\n".repeat(100)];
  const others = texts.map((content) => ({ tool_name: "rows", content_origin: "api_response", content }));
  const read = { command: "cat /src/limits.rs", content: sourceFile() };
  return [{ kind: "tool", name: "get" }, { kind: "none" }].flatMap((recovery) =>
    [...captured, ...others, read, read].map((fields) => postTool(recovery.kind, recovery, fields)),
  );
}

test("the wheel", async (t) => {
  const box = new Sandbox(t);
  const python = await installWheels(box);
  assert.ok(wheels().some((wheel) => /anolisa_tokenless-[\d.]+-cp311-abi3-/.test(wheel)));

  await t.test("gives the results of the JavaScript API", async (t) => {
    // The engine reads the user's settings and rules, so both sides get the sandbox's home.
    process.env.HOME = box.home;
    const { Tokenless } = createRequire(import.meta.url)(box.package);
    const api = new Tokenless({ settings: { data_dir: join(box.root, "js") } });
    const tool = { name: "t", description: "Finds   **a** page. ".repeat(40), input_schema: { title: "T" } };
    const direct = [
      ["compress_response", mcpRows(200), {}],
      ["compress_response", JSON.stringify([sourceFile()]), { truncate_strings_at: 50, recovery: { kind: "none" } }],
      ["compress_schema", JSON.stringify([tool]), { batch: true }],
      ["compress_schema", JSON.stringify(tool), { truncate: false }],
      ["compress_toon", mcpRows(40), {}],
      ["compress_toon", mcpRows(40), { min_toon_chars: 100_000 }],
    ];
    const cases = { requests: requests(), direct };
    const expected = [];
    for (const { attribution, input } of cases.requests) expected.push(await api.postTool(attribution, input));
    for (const [name, text, options] of direct) {
      expected.push(await api[name.replace(/_(.)/, (_, letter) => letter.toUpperCase())](text, options));
    }

    const actual = JSON.parse(await box.ok(python, [here("answer.py")], { input: JSON.stringify(cases) }));
    assert.deepEqual(actual, expected);
    const applied = actual.filter(({ disposition }) => disposition === "applied");
    assert.ok(applied.length > actual.length / 3);
    assert.ok(applied.some(({ applied_operations }) => applied_operations.includes("context_memory")));
    t.diagnostic(`${actual.length} results are equal, ${applied.length} of them compressed`);
  });

  await t.test("passes its unit tests", () => box.ok(python, [here("test_sdk.py")]));

  await t.test("runs the examples of the docs", () => {
    const headings = ["An agent loop", "Direct operations", "Statistics", "Settings and errors"];
    const programs = [...headings, "AgentScope 2.x", "AgentScope 1.0.x"].map(examples);
    const blocks = readFileSync(join(CHECKOUT, "docs/python.md"), "utf8").match(/^```python/gm);
    assert.equal(programs.filter(Boolean).length, blocks.length, "an example is not run");
    return box.ok(python, [box.write("examples.py", headings.map(examples).join("\n"))]);
  });

  await t.test("can be timed on request files", async () => {
    const lines = requests().map((request) => JSON.stringify(request));
    const files = [box.write("some.jsonl", lines.slice(0, 3).join("\n")), box.write("one.json", lines[3])];
    const script = join(CHECKOUT, "scripts/bench/python_post_tool.py");
    assert.equal(JSON.parse(await box.ok(python, [script, "--rounds=1", ...files])).calls, 4);
  });
});
