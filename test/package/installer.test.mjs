// `tokenless install` and `uninstall`, on the host that needs no executable. The others are in test/hosts.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Sandbox } from "../harness/sandbox.mjs";
import { passingEvent } from "../harness/workload.mjs";

const loaderOf = (box) => join(box.home, ".config/opencode/plugins/tokenless.js");

test("install is idempotent, and uninstall removes what it added", async (t) => {
  const box = new Sandbox(t);
  const theirs = box.write(join(loaderOf(box), "../theirs.js"), "// mine\n");
  await box.tokenless("install", "opencode");
  const loader = box.read(loaderOf(box));
  await box.tokenless("install", "opencode");
  assert.equal(box.read(loaderOf(box)), loader);

  assert.match(await box.tokenless("uninstall"), /OpenCode: disabled/);
  assert.deepEqual(readdirSync(join(theirs, "..")), ["theirs.js"]);
  assert.match(await box.tokenless("uninstall"), /not enabled in any host/);
});

test("a dry run names the changes and makes none", async (t) => {
  const box = new Sandbox(t);
  assert.match(await box.tokenless("install", "opencode", "--dry-run"), /would write .*tokenless\.js/);
  assert.deepEqual(readdirSync(box.home), []);
  await box.tokenless("install", "opencode");
  assert.match(await box.tokenless("uninstall", "--purge", "--dry-run"), /would remove .*tokenless\.js/);
  assert.ok(existsSync(loaderOf(box)) && existsSync(box.adapters));
});

test("with no host named it asks on a terminal, and says what to run without one", async (t) => {
  const box = new Sandbox(t);
  box.addCommand("opencode", "echo 1.19.5");
  const { status, stderr } = await box.run("tokenless", ["install"]);
  assert.equal(status, 1);
  assert.match(stderr, /fix: tokenless install .*opencode/);

  for (const [answer, isEnabled] of [
    ["n", false],
    ["y", true],
  ]) {
    const terminal = box.spawn("script", ["-qec", "tokenless install", "/dev/null"]);
    for await (const text of terminal.stdout) {
      if (String(text).includes("[Y/n]"))
        terminal.stdin.write(`${String(text).includes("OpenCode?") ? answer : "n"}\n`);
    }
    assert.equal(existsSync(loaderOf(box)), isEnabled);
  }
});

test("bad usage exits 2 and names the cause", async (t) => {
  const box = new Sandbox(t);
  for (const [args, cause] of [
    [["install", "emacs"], /unknown host "emacs"; the hosts are claude-code, opencode/],
    [["install", "--force"], /--force/],
    [["uninstall", "opencode", "--purge"], /takes no HOST/],
  ]) {
    const { status, stderr } = await box.run("tokenless", args);
    assert.equal(status, 2);
    assert.match(stderr, cause);
  }
});

test("a host that is too old, or whose config cannot be parsed, is refused, and the next is still enabled", async (t) => {
  const box = new Sandbox(t);
  box.addCommand("claude", "echo 2.1.99");
  assert.match((await box.run("tokenless", ["install", "claude-code"])).stderr, /2\.1\.99 is too old/);

  box.addCommand("claude", "echo 2.1.358");
  const broken = '{\n  "model": "opus"\n  "env": {}\n}\n';
  const settings = box.write(join(box.home, ".claude/settings.json"), broken);
  const { status, stderr } = await box.run("tokenless", ["install", "claude-code", "opencode"]);
  assert.equal(status, 1);
  assert.match(stderr, /settings\.json cannot be parsed \(\w+ on line 3\)/);
  assert.equal(box.read(settings), broken);
  assert.ok(existsSync(loaderOf(box)));
});

test("uninstalling without the host's command keeps the rest of its settings byte for byte", async (t) => {
  const box = new Sandbox(t);
  const text = (entry) =>
    `\uFEFF{\r\n\t// mine\r\n\t"enabledPlugins": {\r\n\t\t"other@market": true${entry}\r\n\t}\r\n}\r\n`;
  const real = box.write("dotfiles/settings.json", text(',\r\n\t\t"tokenless@tokenless": true'));
  mkdirSync(join(box.home, ".claude"));
  symlinkSync(real, join(box.home, ".claude/settings.json"));
  await box.tokenless("uninstall");
  assert.equal(box.read(real), text(""));
});

test("another installer's adapters folder and plugin file are left alone", async (t) => {
  const box = new Sandbox(t);
  box.write(loaderOf(box), "// another plugin\n");
  assert.match((await box.run("tokenless", ["install", "opencode"])).stderr, /tokenless\.js is not ours/);
  await box.tokenless("uninstall", "--purge");
  assert.equal(box.read(loaderOf(box)), "// another plugin\n");

  box.write(join(box.adapters, "manifest.json"), "{}");
  const postinstall = await box.run("node", [join(box.package, "scripts/postinstall.cjs")]);
  assert.equal(postinstall.status, 0);
  for (const { stderr } of [
    postinstall,
    await box.run("tokenless", ["install", "opencode"]),
    await box.run("tokenless", ["uninstall", "--purge"]),
  ]) {
    assert.match(stderr, /belongs to another installer and was left alone/);
  }
  assert.deepEqual(readdirSync(box.adapters), ["manifest.json"]);
});

test("an upgrade renews the adapters and keeps edited tool categories", async (t) => {
  const box = new Sandbox(t, { ownPackage: true });
  const categories = join(box.adapters, "tool_categories.json");
  const shipped = join(box.package, "dist/adapters/tool_categories.json");
  await box.postinstall();
  const stale = box.write(join(box.adapters, "opencode/stale.js"), "");
  box.write(shipped, '{"release": 2}');
  await box.postinstall();
  assert.equal(box.read(categories), '{"release": 2}');
  assert.ok(!existsSync(stale));

  box.write(categories, '{"edited": true}');
  box.write(shipped, '{"release": 3}');
  await box.postinstall();
  await box.postinstall();
  assert.equal(box.read(categories), '{"edited": true}');
});

test("--purge removes the adapters and the stores, and nothing else in the data folder", async (t) => {
  const box = new Sandbox(t);
  const notes = box.write("data/notes.txt", "mine");
  box.write(join(box.home, ".tokenless/config.json"), { data_dir: join(box.project, "data") });
  await box.tokenless("install", "opencode");
  await box.hook("claude-code/hook.cjs", passingEvent());
  assert.ok(existsSync(join(notes, "../stash.db")));

  await box.tokenless("uninstall", "--purge");
  assert.deepEqual(readdirSync(join(notes, "..")), ["notes.txt"]);
  for (const path of [box.adapters, loaderOf(box), join(box.home, ".tokenless")]) assert.ok(!existsSync(path), path);
});

test("the installer and the hooks need no program but Node", async (t) => {
  const box = new Sandbox(t);
  mkdirSync(join(box.root, "only-node"));
  symlinkSync(process.execPath, join(box.root, "only-node/node"));
  box.env.PATH = `${join(box.root, "only-node")}:${join(box.prefix, "bin")}`;
  await box.tokenless("install", "opencode");
  await box.tokenless("doctor");
  assert.ok(await box.hook("claude-code/hook.cjs", passingEvent()));
  await box.tokenless("uninstall");
  assert.ok(!existsSync(loaderOf(box)));
});
