// The installer's edits of Hermes's `config.yaml`.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Sandbox } from "../harness/sandbox.mjs";

function start(t) {
  const box = new Sandbox(t);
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
  box.write(config, "");
  assert.match((await box.run("tokenless", ["doctor"])).stdout, /config\.yaml does not enable the plugin/);
});

test("a broken config, an unknown layout and another installer's plugin are left alone", async (t) => {
  const { box, root } = start(t);
  for (const [text, cause] of [
    ["a: 1\nmodel: {default: [\n", /config\.yaml cannot be parsed \(line \d\)/],
    ['"plugins": {enabled: [a]}\n', /fix: .*plugins\.enabled/],
  ]) {
    const config = box.write(join(root, "config.yaml"), text);
    assert.match((await box.run("tokenless", ["install", "hermes"])).stderr, cause);
    assert.equal(box.read(config), text);
  }

  const theirs = box.write(join(root, "plugins/tokenless/__init__.py"), "");
  assert.match((await box.run("tokenless", ["install", "hermes"])).stderr, /is not ours/);
  await box.tokenless("uninstall", "hermes");
  assert.ok(existsSync(theirs));
});
