// The real Qoder CLI's plugin commands. A model turn needs a login, so the cached copy's hook is
// started here as the host would start it. `test/package/qoder.test.mjs` has the other events.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { removePackage } from "../harness/commands.mjs";
import { pinnedBin } from "../harness/pins.mjs";
import { Sandbox } from "../harness/sandbox.mjs";
import { assertCompressedRun, passingEvent, passingRun } from "../harness/workload.mjs";

const SETTINGS = '{\n  // Mine.\n  "model": {\n    "name": "auto"\n  }\n}';

test("Qoder validates, installs, lists and uninstalls the plugin, whose cached copy works", async (t) => {
  const box = new Sandbox(t, { path: [pinnedBin("qoder")], ownPackage: true });
  const file = box.write(join(box.home, ".qoder/settings.json"), SETTINGS);
  await box.tokenless("install", "qoder");
  assert.match(await box.ok("qodercli", ["plugins", "validate", join(box.adapters, "qoder")]), /is valid/);
  const [{ enabled, installPath, resources }] = JSON.parse(await box.ok("qodercli", ["plugins", "list", "--json"]));
  assert.deepEqual([enabled, resources.hooks.length], [true, 3]);

  const { command } = JSON.parse(box.read(join(installPath, "hooks/hooks.json"))).hooks.PostToolUse[0].hooks[0];
  const event = passingEvent("", { tool_response: { kind: "completed", stdout: passingRun(), exitCode: 0 } });
  const fire = () =>
    box.ok("sh", ["-c", command], { input: JSON.stringify(event), env: { QODER_PLUGIN_ROOT: installPath } });
  assertCompressedRun(JSON.parse(await fire()).hookSpecificOutput.updatedToolOutput);

  await removePackage(box);
  assert.equal(await fire(), "");
  await box.ok(join(box.adapters, "qoder/scripts/uninstall.sh"));
  assert.equal(box.read(file), SETTINGS);
  assert.doesNotMatch(box.read(join(box.home, ".qoder/plugins/installed_plugins_v2.json")), /tokenless/);
  assert.ok(!existsSync(installPath));
});
