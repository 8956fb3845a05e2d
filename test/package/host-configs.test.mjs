// Installing into the config files of OpenClaw and DeepSeek Harness, as people really save them.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { evaluate, parse as parseJson5 } from "@humanwhocodes/momoa";
import { parse as parseYaml } from "yaml";
import { Sandbox } from "../harness/sandbox.mjs";

/** Installs twice into each text, has it checked, and uninstalls. `undefined` stands for no file. */
async function roundTrips(box, host, path, texts, check) {
  const file = join(box.home, path);
  for (const text of texts) {
    if (text !== undefined) box.write(file, text);
    await box.tokenless("install", host);
    const installed = box.read(file);
    check(installed, text);
    await box.tokenless("install", host);
    assert.equal(box.read(file), installed);
    await box.tokenless("uninstall", host);
    assert.equal(existsSync(file) ? box.read(file) : undefined, text);
  }
}

async function refuses(box, host, path, text) {
  const file = box.write(join(box.home, path), text);
  const { status, stderr } = await box.run("tokenless", ["install", host]);
  assert.deepEqual([status, box.read(file)], [1, text]);
  assert.match(stderr, /cannot be parsed/);
}

test("OpenClaw's JSON5 keeps its comments and other plugins", async (t) => {
  const box = new Sandbox(t);
  box.addCommand("openclaw", 'echo {} > "$OPENCLAW_CONFIG_PATH"');
  const path = ".openclaw/openclaw.json";
  const texts = [
    undefined,
    "{ plugins: { // none yet\n} }",
    '\uFEFF{\r\n\t"tools": {}\r\n}\r\n',
    "{ // mine\n  plugins: { allow: ['other'], load: { paths: ['/a//b',] },\n    entries: { /* too */ other: {} } },\n}",
  ];
  await roundTrips(box, "openclaw", path, texts, (installed, text) => {
    const { allow, load, entries } = evaluate(parseJson5(installed, { mode: "json5" })).plugins;
    assert.ok(entries.tokenless.enabled && load.paths.includes(join(box.adapters, "openclaw")));
    assert.deepEqual(allow, text?.includes("allow") ? ["tokenless", "other"] : undefined);
  });
  await refuses(box, "openclaw", path, "{ tools: ");
});

test("DeepSeek Harness's patch list keeps its form", async (t) => {
  const box = new Sandbox(t);
  const path = ".dsh/cordis.patch.yml";
  const texts = [undefined, "# off\n[]\n", "[{ id: a }]", "\uFEFF- id: a\r\n", "---\n# mine\n  - id: a # too\n...\n"];
  await roundTrips(box, "dsh", path, texts, (installed, text) => {
    const [ours, ...rest] = parseYaml(installed.replace("\uFEFF", ""));
    assert.equal(ours.insert[0].id, "tokenless");
    assert.deepEqual(rest, text?.includes("id: a") ? [{ id: "a" }] : []);
  });
  for (const text of ["- id: [", "id: a"]) await refuses(box, "dsh", path, text);
});
