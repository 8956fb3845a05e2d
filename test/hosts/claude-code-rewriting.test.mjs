// Opt-in rewriting with the real `rtk`, in the real Claude Code: it must change no verdict.

import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash, ClaudeCode, deniedIn } from "../harness/claude-code.mjs";
import { referenceBin } from "../harness/pins.mjs";

/** A repository with one new file. `rtk` reports it in short form, and git with a heading. */
async function start(t, permissions, env = { TOKENLESS_RTK_ENABLED: "1" }) {
  const claude = await ClaudeCode.installed(t, { env });
  const { box } = claude;
  mkdirSync(join(box.root, "rtk"));
  symlinkSync(join(referenceBin(), "rtk"), join(box.root, "rtk/rtk"));
  box.env.PATH += `:${join(box.root, "rtk")}`;
  await box.ok("git", ["init", "-q"]);
  box.write("new.txt", "new\n");
  claude.permit(permissions);
  const isStaged = async () => (await box.ok("git", ["ls-files"])) !== "";
  return { claude, isStaged };
}

const NATIVE_STATUS = /Untracked files:/;

test("an allowed command runs through rtk without a new prompt, and only when opted in", async (t) => {
  const { claude, isStaged } = await start(t, { allow: ["Bash(git add:*)"] });
  const report = await claude.run([bash("status", "git status"), bash("add", "git add new.txt")]);
  assert.deepEqual(deniedIn(report), []);
  assert.match(claude.model.result("status"), /new\.txt/);
  assert.doesNotMatch(claude.model.result("status"), NATIVE_STATUS);
  assert.match(claude.model.result("add"), /^ok/);
  assert.ok(await isStaged());

  await claude.run([bash("native", "git status")], [], { env: { TOKENLESS_RTK_ENABLED: "" } });
  assert.match(claude.model.result("native"), NATIVE_STATUS);
});

const REFUSALS = {
  "a deny rule, even with rtk allowed": { allow: ["Bash(rtk:*)", "Bash(git:*)"], deny: ["Bash(git add:*)"] },
  "an ask rule, even with rtk allowed": { allow: ["Bash(rtk:*)", "Bash(git:*)"], ask: ["Bash(git add:*)"] },
  "the lack of an allow rule": { allow: ["Bash(rtk:*)"] },
};

for (const [name, permissions] of Object.entries(REFUSALS)) {
  test(`${name} still stops a command`, async (t) => {
    const { claude, isStaged } = await start(t, permissions);
    const report = await claude.run([bash("add", "git add new.txt"), bash("chain", "git status && git add new.txt")]);
    assert.deepEqual(deniedIn(report), ["add", "chain"]);
    assert.ok(!(await isStaged()));
  });
}

test("the user's own hook judges the command that was asked for", async (t) => {
  const { claude, isStaged } = await start(t, { allow: ["Bash(git:*)"] });
  const guard = { type: "command", command: `! grep -q '"command":"git add' || { echo no staging >&2; exit 2; }` };
  claude.box.write(".claude/settings.json", { hooks: { PreToolUse: [{ matcher: "Bash", hooks: [guard] }] } });
  await claude.run([bash("add", "git add new.txt")]);
  assert.match(claude.model.result("add"), /no staging/);
  assert.ok(!(await isStaged()));
});

test("a rule against rtk leaves the command native", async (t) => {
  const { claude } = await start(t, { deny: ["Bash(rtk:*)"] });
  await claude.run([bash("status", "git status")]);
  assert.match(claude.model.result("status"), NATIVE_STATUS);
});

test("the model's own rtk command gains no permission", async (t) => {
  const { claude } = await start(t, { allow: ["Bash(git add:*)"] });
  assert.deepEqual(deniedIn(await claude.run([bash("own", "rtk git add new.txt")])), ["own"]);
});
