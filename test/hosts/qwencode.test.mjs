// The real Qwen Code with the extension: what the model is shown.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { NOTE, removePackage, SILENT_FAILURE, writeRun } from "../harness/commands.mjs";
import { call } from "../harness/model.mjs";
import { newNodeBin, pinnedBin } from "../harness/pins.mjs";
import { Sandbox } from "../harness/sandbox.mjs";
import { assertCompressedRun, assertWholeRun, hashIn } from "../harness/workload.mjs";

const shell = (id, command) => call(id, "run_shell_command", { command });
const SETTINGS = '{\n  // Mine.\n  "privacy": {\n    "usageStatisticsEnabled": false\n  },\n  "$version": 4\n}\n';

test("Qwen Code gets notes and `tokenless run`, works without the package, and is left as it was", async (t) => {
  const box = new Sandbox(t, { path: [pinnedBin("qwencode"), newNodeBin()], ownPackage: true });
  const model = await box.model();
  const run = (...steps) => {
    model.script(...steps);
    const env = { OPENAI_API_KEY: "dummy", OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_MODEL: "mock" };
    return box.ok("qwen", ["--auth-type", "openai", "--approval-mode", "yolo", "-p", "do the task"], { env });
  };
  const file = box.write(join(box.home, ".qwen/settings.json"), SETTINGS);
  await box.tokenless("install", "qwencode");
  await box.tokenless("install", "qwencode");
  await run(
    [shell("silent", SILENT_FAILURE), shell("plain", "no-such-program"), shell("pass", writeRun(box, 120))],
    shell("wrapped", `tokenless run -- ${writeRun(box, 121, 3)}`),
    () => shell("back", `tokenless retrieve ${hashIn(model.result("wrapped"))}`),
  );
  assert.match(model.result("silent"), NOTE);
  assert.doesNotMatch(model.result("plain"), /tokenless/);
  assertWholeRun(model.result("pass"));
  assertCompressedRun(model.result("wrapped"), { passing: 121 });
  assert.match(model.result("wrapped"), /^Exit Code: 3$/m);
  assertWholeRun(model.result("back"), { passing: 121 });

  await removePackage(box);
  await run(shell("gone", SILENT_FAILURE));
  assert.match(model.result("gone"), /^Exit Code: 127$/m);
  assert.doesNotMatch(model.result("gone"), /tokenless|hook/i);
  await box.ok(join(box.adapters, "qwencode/scripts/uninstall.sh"));
  assert.equal(box.read(file), SETTINGS);
  assert.ok(!existsSync(join(box.home, ".qwen/extensions/tokenless")));
});
