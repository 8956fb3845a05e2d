// The installer's edits of Hermes's `config.yaml`. A stand-in answers for the host.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Sandbox } from "../harness/sandbox.mjs";

function start(t, plugins = { enabled: ["tokenless"] }) {
  const box = new Sandbox(t);
  box.addCommand("hermes", `[ "$1" = --version ] && echo v0.19.0 || echo '${JSON.stringify(plugins)}'`);
  return { box, root: join(box.home, ".hermes") };
}

test("one entry is added and taken away again, whatever the layout", async (t) => {
  const { box, root } = start(t);
  for (const [before, after] of [
    ["\uFEFF# mine\r\nmodel: m\r\n", "\uFEFF# mine\r\nmodel: m\r\nplugins:\r\n  enabled:\r\n    - tokenless\r\n"],
    ["plugins:\n  enabled: [a] # b\n", "plugins:\n  enabled: [a, tokenless] # b\n"],
    ["plugins:\n  enabled: []\n", "plugins:\n  enabled: [tokenless]\n"],
    ["plugins:\n  enabled:\n  # c\n  - a\nx: 1\n", "plugins:\n  enabled:\n  - tokenless\n  # c\n  - a\nx: 1\n"],
    [
      "plugins:\n    entries:\n        enabled: 1\n",
      "plugins:\n    enabled:\n      - tokenless\n    entries:\n        enabled: 1\n",
    ],
  ]) {
    const config = box.write(join(root, "config.yaml"), before);
    await box.tokenless("install", "hermes");
    await box.tokenless("install", "hermes");
    assert.equal(box.read(config), after);
    await box.tokenless("uninstall", "hermes");
    assert.equal(box.read(config), before);
  }
});

test("the active profile gets the plugin, even where it was disabled, but not in a dry run", async (t) => {
  const { box, root } = start(t);
  box.write(join(root, "active_profile"), "work\n");
  const config = box.write(join(root, "profiles/work/config.yaml"), "plugins:\n  disabled:\n    - 'tokenless'\n");
  const manifest = join(root, "profiles/work/plugins/tokenless/plugin.yaml");
  assert.match(await box.tokenless("install", "hermes", "--dry-run"), /would write .*config\.yaml/);
  assert.ok(!existsSync(manifest));
  await box.tokenless("install", "hermes");
  assert.equal(box.read(config), "plugins:\n  enabled:\n    - tokenless\n");
  assert.ok(existsSync(manifest));
});

test("an unknown layout and another installer's plugin are left alone", async (t) => {
  const { box, root } = start(t, { enabled: ["a"] });
  const config = box.write(join(root, "config.yaml"), '"plugins": {enabled: [a]}\n');
  assert.match((await box.run("tokenless", ["install", "hermes"])).stderr, /fix: .*plugins\.enabled/);
  assert.equal(box.read(config), '"plugins": {enabled: [a]}\n');

  const theirs = box.write(join(root, "plugins/tokenless/__init__.py"), "");
  assert.match((await box.run("tokenless", ["install", "hermes"])).stderr, /is not ours/);
  await box.tokenless("uninstall", "hermes");
  assert.ok(existsSync(theirs));
});
