// `tokenless doctor`. The faults that it must name in the package itself are in command-hook.test.mjs.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Sandbox } from "../harness/sandbox.mjs";
import { passingEvent } from "../harness/workload.mjs";

/** Claude Code's entry in the report, with a stand-in for its executable and settings that enable us. */
async function withClaude(t, settings = {}, options = {}) {
  const box = new Sandbox(t, options);
  box.addCommand("claude", "echo '2.1.200 (Claude Code)'");
  await box.postinstall();
  box.write(join(box.home, ".claude/settings.json"), { enabledPlugins: { "tokenless@tokenless": true }, ...settings });
  const check = async () => {
    const { status, stdout } = await box.run(join(box.prefix, "bin/tokenless"), ["doctor", "--json"]);
    const report = JSON.parse(stdout);
    assert.equal(status, report.ok ? 0 : 1);
    return report.hosts.find(({ id }) => id === "claude-code");
  };
  return { box, check };
}

test("on a fresh machine the self-test passes, and counts as no saving", async (t) => {
  const box = new Sandbox(t);
  const text = await box.tokenless("doctor");
  assert.match(text, /self-test: +compress ok, store ok, retrieve ok/);
  assert.match(text, /env-check: +off/);
  assert.match(text, /^OpenCode: not found$/m);
  assert.ok(!JSON.parse(await box.tokenless("doctor", "--json")).hosts.some((host) => host.last_result));
  assert.doesNotMatch(await box.tokenless("stats", "summary", "--json"), /doctor/);
});

test("a host's version, abilities and last result are shown", async (t) => {
  const { box, check } = await withClaude(t);
  const { compressed, untouched, ...before } = await check();
  assert.deepEqual(before, {
    id: "claude-code",
    name: "Claude Code",
    found: true,
    version: "2.1.200",
    enabled: true,
    last_result: null,
    problems: [],
  });
  assert.match(compressed, /successful Bash/);
  assert.match(untouched, /failed calls/);

  await box.hook("claude-code/hook.cjs", passingEvent());
  const { last_result } = await check();
  assert.equal(new Date(last_result).toISOString(), last_result);
  assert.match(await box.tokenless("doctor"), /Claude Code 2\.1\.200: enabled\n.*\n.*\n +last result: +\d{4}-/);
});

test("a damaged adapter is found, and the fix that is named mends it", async (t) => {
  const box = new Sandbox(t);
  await box.tokenless("install", "opencode");
  rmSync(join(box.adapters, "opencode/index.js"));
  const { status, stdout } = await box.run("tokenless", ["doctor"]);
  assert.equal(status, 1);
  await box.ok("sh", ["-c", /fix: (.*)/.exec(stdout)[1]]);
  await box.tokenless("doctor");
});

for (const [name, settings, cause] of [
  ["hooks that are switched off", { disableAllHooks: true }, /"disableAllHooks" in .*settings\.json/],
  ["a rule against retrieval", { permissions: { deny: ["Bash(tokenless *)"] } }, /rule covers `tokenless retrieve`/],
]) {
  test(`it names ${name}`, async (t) => {
    const { check } = await withClaude(t, settings);
    assert.match((await check()).problems[0].message, cause);
  });
}

test("it names a `tokenless` that the agent's shell would not find", async (t) => {
  const { box, check } = await withClaude(t);
  box.addCommand("tokenless", "true");
  assert.match((await check()).problems[0].message, /on PATH is another program/);
});

test("it names a child that hangs", async (t) => {
  const { box, check } = await withClaude(t);
  const link = join(box.adapters, "claude-code/tokenless-link.json");
  box.write(link, { ...JSON.parse(box.read(link)), node: box.addCommand("stuck", "exec sleep 60") });
  assert.match((await check()).problems[0].message, /child process.* hangs/);
});
