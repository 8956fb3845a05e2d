// The real Codex with the plugin: what the model is shown, and that rewriting changes no verdict.

import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { removePackage, writeRun } from "../harness/commands.mjs";
import { call } from "../harness/model.mjs";
import { pinnedBin, referenceBin } from "../harness/pins.mjs";
import { Sandbox } from "../harness/sandbox.mjs";
import { assertWholeRun, hashIn, MCP_SERVER, mcpRows } from "../harness/workload.mjs";

const DIRECT = "gpt-5.5";
const CODE_MODE = "gpt-6.2-sol";
const CRASH = `node -e 'throw new Error("connect ECONNREFUSED 127.0.0.1:5432")'`;
const NOTE = /\[tokenless\] ECONNREFUSED: connection refused/g;

const shell = (id, cmd, more) => call(id, "exec_command", { cmd, yield_time_ms: 30_000, ...more });
const script = (id, cmd) => call(id, "exec", `text(await tools.exec_command(${JSON.stringify(shell(id, cmd).input)}))`);
const rows = (id, count) => call(id, "mcp__demo.rows", { count });

/** Trusts the plugin's hooks through the API that `/hooks` uses. */
async function trustHooks(box) {
  const server = box.spawn("codex", ["app-server"]);
  const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  async function ask(method, params) {
    server.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
    for (;;) {
      const { id, result, error } = JSON.parse((await replies.next()).value);
      assert.equal(error, undefined);
      if (id === method) return result;
    }
  }
  await ask("initialize", { clientInfo: { name: "test", version: "1" } });
  const { data } = await ask("hooks/list", { cwds: [box.project] });
  const value = Object.fromEntries(data[0].hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
  await ask("config/batchWrite", { edits: [{ keyPath: "hooks.state", value, mergeStrategy: "upsert" }] });
  server.stdin.end();
  while (!(await replies.next()).done);
}

async function installed(t, options) {
  const box = new Sandbox(t, { ...options, path: [pinnedBin("codex")] });
  const model = await box.model();
  const config = `# My own settings.
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "${model.url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[mcp_servers.demo]
command = "${process.execPath}"
args = ["${MCP_SERVER}"]
required = true
startup_timeout_sec = 120
default_tools_approval_mode = "approve"
[sandbox_workspace_write]
exclude_slash_tmp = true
[projects."${box.project}"]
trust_level = "trusted"
`;
  const file = box.write(join(box.home, ".codex/config.toml"), config);
  await box.ok("git", ["init", "--quiet"]);
  await box.tokenless("install", "codex");
  const run = (name, steps, env) => {
    // Commands run in a login shell, which takes its PATH from here.
    box.write(join(box.home, ".profile"), `PATH='${box.env.PATH}'\n`);
    model.script(...steps);
    return box.ok("codex", ["exec", "-m", name, "-s", "workspace-write", "go"], { env: { MOCK_KEY: "dummy", ...env } });
  };
  const notes = () => JSON.stringify(model.requests.at(-1).body).match(NOTE)?.length ?? 0;
  return { box, model, file, config, run, notes };
}

test("MCP results shrink, commands keep their exit code, and the host outlives the package", async (t) => {
  const { box, model, file, config, run, notes } = await installed(t, { ownPackage: true });
  assert.match((await box.run("tokenless", ["doctor", "codex"])).stdout, /hooks are not trusted/);
  await trustHooks(box);
  await box.tokenless("install", "codex");
  await box.tokenless("doctor", "codex");
  // An upgrade changes the plugin's content, which ends the trust.
  box.write(join(box.package, "dist/adapters/codex/hook.cjs"), "\n", { flag: "a" });
  await box.tokenless("install", "codex");
  assert.match((await box.run("tokenless", ["doctor", "codex"])).stdout, /hooks are not trusted/);
  await trustHooks(box);

  await run(DIRECT, [
    [rows("few", 20), rows("many", 400), shell("fail", writeRun(box, 120, 3)), shell("crash", CRASH)],
    () => shell("back", `tokenless retrieve ${hashIn(model.result("many"))} --path '$[277]'`),
    shell("wrapped", `tokenless run -- ${writeRun(box, 121, 3)}`),
  ]);
  assert.ok(model.result("few").length < mcpRows(20).length / 2, model.result("few"));
  assert.match(model.result("back"), /row-277/);
  assert.equal(notes(), 1);
  // The sandbox keeps `tokenless run` from storing, so it leaves nothing out.
  assertWholeRun(model.result("wrapped"), { passing: 121 });
  assertWholeRun(model.result("fail"));
  for (const id of ["fail", "wrapped"]) assert.match(model.result(id), /exited with code 3/);

  await run(CODE_MODE, [script("script", CRASH)]);
  assert.equal(notes(), 1);

  await removePackage(box);
  await run(DIRECT, [rows("gone", 20)]);
  assert.ok(model.result("gone").endsWith(mcpRows(20)));
  await box.ok(join(box.adapters, "codex/scripts/uninstall.sh"));
  assert.equal(box.read(file), config);
});

test("rewriting with the real rtk leaves rules, prompts and the sandbox in force", async (t) => {
  const { box, model, run } = await installed(t);
  await trustHooks(box);
  box.addCommand("rtk", `[ "$1" = rewrite ] || echo "through rtk"; exec "${referenceBin()}/rtk" "$@"`);
  box.write(join(box.home, ".codex/rules/mine.rules"), 'prefix_rule(pattern = ["du"], decision = "forbidden")\n');
  box.write(".codex/rules/project.rules", 'prefix_rule(pattern = ["wc"], decision = "prompt")\n');
  box.write("names/one.txt", "1\n");
  const outside = join(box.home, "outside");
  const escalated = { sandbox_permissions: "require_escalated", justification: "test" };
  const on = { TOKENLESS_RTK_ENABLED: "1" };
  await run(
    DIRECT,
    [
      [
        shell("listing", "ls names"),
        shell("missing", "ls nothing-here"),
        shell("piped", "ls names | sort"),
        shell("forbidden", "du names"),
        shell("prompted", "wc -l names/one.txt"),
        shell("sandboxed", `ls names && touch '${outside}'`),
        shell("escalated", `ls names && touch '${outside}'`, escalated),
      ],
    ],
    on,
  );
  await run(CODE_MODE, [script("script", "ls names")], on);
  await run(DIRECT, [shell("off", "ls names")]);

  for (const id of ["listing", "script"]) assert.match(model.result(id), /through rtk.*one\.txt/s);
  assert.match(model.result("missing"), /exited with code 2.*through rtk/s);
  for (const id of ["piped", "off"]) assert.match(model.result(id), /Output:\none\.txt\n$/);
  for (const id of ["forbidden", "prompted", "escalated"]) assert.match(model.result(id), /Rejected/, id);
  assert.match(model.result("sandboxed"), /through rtk.*Read-only file system/s);
  assert.throws(() => box.read(outside), /ENOENT/);
});
