// The real Hermes against the mock model, with the plugin that the npm package installs.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call } from "../harness/model.mjs";
import { referenceBin } from "../harness/pins.mjs";
import { pinnedVenv } from "../harness/python.mjs";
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
  passingRun,
  sourceFile,
  writeCrate,
} from "../harness/workload.mjs";

const terminal = (id, command) => call(id, "terminal", { command });
const retrieve = (id, hash, more) => call(id, "tokenless_retrieve", { hash: `<<tokenless:${hash}>>`, ...more });

async function start(t, { settings = "", ...options } = {}) {
  const box = new Sandbox(t, { ...options, path: [cargoBin()] });
  box.addCommand("hermes", `exec '${pinnedVenv("hermes")}/hermes' "$@"`);
  const model = await box.model();
  const original = `# My settings
model: {provider: custom, default: m, base_url: "${model.url}/v1", api_key: dummy, context_length: 200000}
security: {tirith_enabled: false, allow_lazy_installs: false}
${settings}`;
  const config = box.write(join(box.home, ".hermes/config.yaml"), original);
  await box.tokenless("install", "hermes");
  const chat = async (...steps) => {
    model.script(...steps);
    // Hermes runs commands in a login shell, which sets its own PATH.
    box.write(join(box.home, ".profile"), `export PATH='${box.env.PATH}'\n`);
    const result = await box.run("hermes", ["chat", "-Q", "--yolo", "-q", "do the task"], { timeout: 600_000 });
    assert.equal(result.status, 0, result.stdout + result.stderr);
    return result;
  };
  const envelope = (id) => JSON.parse(/^\{.*\}/.exec(model.result(id))?.[0] ?? assert.fail(model.result(id)));
  return { box, model, config, original, chat, envelope };
}

/** Has the plugin's children say who they are, by standing in for the Node that the link names. */
function watchChildren(box) {
  const pids = join(box.root, "pids");
  const node = box.addCommand("watched-node", `echo $$ >>'${pids}'; exec '${process.execPath}' "$@"`);
  const link = join(box.adapters, "tokenless-link.json");
  box.write(link, { ...JSON.parse(box.read(link)), node });
  return () => readFileSync(pids, "utf8").trim().split("\n").map(Number);
}

/** Steps for a subagent that takes one step in the background, while its parent's next request waits. */
function meanwhile(step) {
  let finish;
  const finished = new Promise((resolve) => {
    finish = resolve;
  });
  const either = (model) => {
    const { results } = model.requests.at(-1);
    if (results.has("delegate")) return finished.then(() => terminal("waited", "true"));
    if (results.size === 0) return step();
    finish();
    return "looked";
  };
  return [either, either, either];
}

test("a session in Hermes", async (t) => {
  const settings = `mcp_servers:\n  demo: {command: "${process.execPath}", args: ["${MCP_SERVER}"]}\nmcp_discovery_timeout: 60\n`;
  const { box, model, chat, envelope } = await start(t, { settings });
  writeCrate(box);
  const children = watchChildren(box);
  const print = (id, comment = id) => terminal(id, `cat '${box.project}/src/limits.rs' # ${comment}`);
  const signalThen = (signal, step) => () => process.kill(children().at(-1), signal) && step;
  const other = await box.ok("tokenless", ["compress-response"], { input: mcpRows(300) });
  const script = `from hermes_tools import terminal\nprint("ok lines:", terminal("${PASSING}")["output"].count("... ok"))`;
  await chat(
    [terminal("pass", PASSING), call("rows", "mcp__demo__rows", { count: 1000 })],
    terminal("fail", FAILING),
    () => [
      retrieve("whole", hashIn(model.result("pass")), { lines: "" }),
      retrieve("row", hashIn(model.result("rows")), { path: "$[500]" }),
      retrieve("unseen", hashIn(other)),
    ],
    retrieve("typed", hashIn(other)),
    call("script", "execute_code", { code: script }),
    [call("read", "read_file", { path: "src/limits.rs" }), print("parallel")],
    print("again"),
    call("delegate", "delegate_task", { goal: "look" }),
    ...meanwhile(() => [print("subagent"), retrieve("foreign", hashIn(model.result("pass")))]),
    signalThen("SIGKILL", print("after death")),
    // The command stops the child, so that it hangs on this very result.
    () => terminal("hung", `kill -STOP ${children().at(-1)}; ${PASSING}`),
    terminal("restarted", `${PASSING} -- --test-threads=1`),
  );

  await t.test("results are compressed within their envelopes", () => {
    assertCompressedRun(envelope("pass").output);
    assertCompressedRun(envelope("fail").output, { failed: true });
    assert.equal(envelope("fail").exit_code, 101);
    assert.ok(model.result("rows").length < mcpRows(1000).length / 10, model.result("rows").slice(0, 300));
    assert.ok(
      envelope("read")
        .content.replace(/^\d+\|/gm, "")
        .startsWith(sourceFile().trimEnd()),
    );
  });

  await t.test("a script reads the original", () => assert.match(envelope("script").output, /ok lines: 120/));

  await t.test("originals come back, and untrusted text stays marked", () => {
    assertWholeRun(model.result("whole"));
    assert.match(model.result("row"), /^<untrusted_tool_result source="mcp__demo__rows">.*row-500/s);
  });

  await t.test("a hash that the model was not shown is refused", () => {
    for (const id of ["unseen", "typed", "foreign"]) assert.match(model.result(id), /is not among the markers/, id);
  });

  await t.test("memory folds only what this model holds", () => {
    assertReading(model, { parallel: "whole", again: "folded", subagent: "whole", "after death": "whole" });
  });

  await t.test("a dead or hung child costs one result's savings at most", () => {
    assertWholeRun(envelope("hung").output);
    assertCompressedRun(envelope("restarted").output);
  });

  await t.test("tool definitions are compressed", () => {
    const { description } = model.requests[0].tools.find(({ name }) => name === "mcp__demo__rows");
    assert.doesNotMatch(description, / {2}|\n{3}/);
  });
});

test("memory is emptied when Hermes takes a result away", async (t) => {
  const { box, model, chat } = await start(t);
  const file = box.write("limits.rs", sourceFile());
  const print = (id) => terminal(id, `cat '${file}' # ${id}`);
  const filler = Array.from({ length: 14 }, (_, n) => terminal(`filler ${n}`, `echo ${n}`));
  await chat(
    terminal("start", "true"),
    terminal("second", "echo second"),
    print("first"),
    print("again"),
    ...filler,
    { calls: [terminal("full", "echo full")], inputTokens: 190_000 },
    print("compacted"),
  );
  const request = model.requests.find(({ results }) => results.has("compacted"));
  assert.doesNotMatch(request.results.get("first")?.text ?? "", /LIMIT_100/, "Hermes did not compact");
  assertReading(model, { first: "whole", again: "folded", compacted: "whole" });
});

test("rewriting is a suggestion, and never gets a command past a deny rule", async (t) => {
  const { box, model, config, chat, envelope } = await start(t, { env: { TOKENLESS_RTK_ENABLED: "1" } });
  mkdirSync(join(box.root, "rtk"));
  symlinkSync(join(referenceBin(), "rtk"), join(box.root, "rtk/rtk"));
  box.env.PATH += `:${join(box.root, "rtk")}`;
  await box.ok("git", ["init", "-q"]);
  box.write("new.txt", "new\n");
  const suggestion = (id) => /run: (rtk .*)/.exec(envelope(id).error)?.[1];
  await chat(
    terminal("blocked", "git status"),
    () => terminal("retry", suggestion("blocked")),
    terminal("insisted", "git status"),
    terminal("dangerous", "git push --force"),
    terminal("allowed", "git add other.txt"),
    () => {
      box.write(config, `${box.read(config)}approvals: {deny: ["git add*"]}\n`);
      return [terminal("denied", "git add new.txt"), terminal("beside a rule", "git status -uall")];
    },
  );
  assert.equal(suggestion("blocked"), "rtk git status");
  assert.match(envelope("retry").output, /new\.txt/);
  assert.doesNotMatch(envelope("retry").output, /Untracked files:/);
  assert.equal(suggestion("allowed"), "rtk git add other.txt");
  for (const id of ["insisted", "beside a rule"]) assert.match(envelope(id).output, /Untracked files:/);
  assert.match(model.result("denied"), /deny rule/);
  for (const id of ["dangerous", "denied"]) assert.doesNotMatch(model.result(id), /rtk/);
  assert.equal(await box.ok("git", ["ls-files"]), "");
});

test("without the package Hermes runs as before, and the plugin can still be removed", async (t) => {
  const { box, model, config, original, chat, envelope } = await start(t, { ownPackage: true });
  rmSync(box.prefix, { recursive: true });
  box.addCommand("cargo", `cat '${box.write("run.txt", passingRun())}'`);
  const { stdout, stderr } = await chat(terminal("pass", "cargo test"));
  assertWholeRun(envelope("pass").output);
  assert.doesNotMatch(stdout + stderr + JSON.stringify(model.requests[0].tools), /tokenless_|plugin.*tokenless/i);

  await box.ok("sh", [join(box.adapters, "hermes/scripts/uninstall.sh")]);
  assert.equal(box.read(config), original);
  assert.ok(!existsSync(join(box.home, ".hermes/plugins/tokenless")));
});
