// The tarball as npm installs it, and the JavaScript API as a project uses it.

import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CHECKOUT } from "../harness/isolate.mjs";
import { Sandbox, TARBALL } from "../harness/sandbox.mjs";
import { assertCompressedRun, passingRun } from "../harness/workload.mjs";

const npmInstall = (box, ...args) => box.ok("npm", ["install", "--offline", "--no-audit", ...args, TARBALL]);

test("a global install copies the adapters and enables no host", async (t) => {
  const box = new Sandbox(t);
  await npmInstall(box, "--global", "--prefix", join(box.root, "global"));
  for (const file of ["tool_categories.json", "claude-code/scripts/install.sh", "opencode/scripts/uninstall.sh"]) {
    assert.ok(existsSync(join(box.adapters, file)), file);
  }
  assert.deepEqual(readdirSync(box.home).sort(), [".local", ".npm"]);
});

test("without install scripts, `tokenless install` copies the adapters itself", async (t) => {
  const box = new Sandbox(t);
  await npmInstall(box, "--global", "--prefix", join(box.root, "global"), "--ignore-scripts");
  assert.ok(!existsSync(box.adapters));
  await box.ok(join(box.root, "global/bin/tokenless"), ["install", "opencode"]);
  assert.ok(existsSync(join(box.adapters, "opencode/index.js")));
});

test("a project gets the API as ESM and CommonJS with types, and the global package keeps the adapters", async (t) => {
  const box = new Sandbox(t);
  await box.postinstall();
  const link = box.read(join(box.adapters, "tokenless-link.json"));
  box.write("package.json", { private: true });
  await npmInstall(box);
  assert.equal(box.read(join(box.adapters, "tokenless-link.json")), link);

  const program = `
    new Tokenless().postTool({ agent_id: "test" }, {
      result_kind: "tool", tool_name: "Bash", command: "cargo test", content: ${JSON.stringify(passingRun())},
      status: "success", content_origin: "command_output", output_optimization: "none",
      capabilities: { replace_output: true, replace_with_text: true, recovery: { kind: "shell" } },
    }).then((result) => console.log(result.output));`;
  const imported = `import { Tokenless } from "tokenless";${program}`;
  assertCompressedRun(await box.ok("node", [box.write("esm.mjs", imported)]));
  assertCompressedRun(
    await box.ok("node", [box.write("cjs.cjs", `const { Tokenless } = require("tokenless");${program}`)]),
  );

  const typed = `${imported}\n// @ts-expect-error\nnew Tokenless().postTool({ agent_id: 1 }, {});`;
  const sources = [box.write("esm.mts", typed), box.write("cjs.cts", typed)];
  await box.ok(join(CHECKOUT, "node_modules/.bin/tsc"), ["--noEmit", "--strict", "--module", "nodenext", ...sources]);
});

test("an unsupported platform is named", async (t) => {
  const box = new Sandbox(t);
  const preload = box.write("platform.cjs", 'Object.defineProperty(process, "arch", { value: "s390x" });');
  const env = { NODE_OPTIONS: `--require ${preload}` };
  for (const args of [
    ["stats", "summary"],
    ["install", "opencode"],
  ]) {
    const { status, stderr } = await box.run("tokenless", args, { env });
    assert.equal(status, 1);
    assert.match(stderr, /no addon for \w+-s390x/);
  }
});

test("a program that exits straight after a burst of calls loses none of their figures", async (t) => {
  const box = new Sandbox(t);
  box.write("package.json", { private: true });
  await npmInstall(box);
  const program = `
    import { Tokenless } from "tokenless";
    const tokenless = new Tokenless();
    for (let call = 0; call < 500; call++) {
      await tokenless.postTool({ agent_id: "test", session_id: "burst" }, {
        result_kind: "tool", tool_name: "Bash", content: "call " + call, status: "success",
        content_origin: "command_output", output_optimization: "none", capabilities: { recovery: { kind: "none" } },
      });
    }
    process.exit(0);`;
  await box.ok("node", [box.write("burst.mjs", program)]);
  const summary = JSON.parse(await box.ok("tokenless", ["stats", "summary", "--json"]));
  assert.equal(summary.total.records, 500);
});
