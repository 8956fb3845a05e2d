// Replay on transcripts that the real hosts wrote, and their `/tokenless-stats` command.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ClaudeCode } from "../harness/claude-code.mjs";
import { call } from "../harness/model.mjs";
import { OpenCode } from "../harness/opencode.mjs";
import { passingRun, sourceFile } from "../harness/workload.mjs";

const HOSTS = {
  "claude-code": {
    driver: ClaudeCode,
    shell: "Bash",
    args: ["--allowedTools", "Bash"],
    slash: (box) => box.ok("claude", ["-p", "/tokenless-stats", "--permission-mode", "manual"]),
  },
  opencode: {
    driver: OpenCode,
    shell: "bash",
    slash: (box) => box.ok("opencode", ["run", "--title", "t", "--command", "tokenless-stats"]),
  },
};

for (const [id, { driver, shell, args, slash }] of Object.entries(HOSTS)) {
  test(`${id}: replay foretells what the adapter then saves, and /tokenless-stats shows it`, async (t) => {
    const host = await driver.start(t);
    const { box, model } = host;
    for (const [folder, tests, exit] of [
      ["failing", 100, 101],
      ["spilled", 3000, 0],
    ]) {
      // OpenCode can miss what is still in the pipe when a command exits.
      box.write(`${folder}/cargo`, `#!/bin/sh\ncat <<'END'\n${passingRun(tests)}END\nsleep 1\nexit ${exit}\n`, {
        mode: 0o755,
      });
    }
    box.write("a.rs", sourceFile());
    const work = (run) => {
      const bash = (name, command) => call(`${run}_${name}`, shell, { command, description: "d" });
      const parallel = [bash("first", "cat a.rs"), bash("beside", "head -200 a.rs")];
      const tests = [bash("failing", "failing/cargo test"), bash("spilled", "spilled/cargo test")];
      return host.run([parallel, ...tests, bash("again", "tail -200 a.rs")], args);
    };

    await work("without");
    const foretold = JSON.parse(await box.tokenless("replay", "--json")).by_kind;
    await box.tokenless("install", id);
    await work("with");
    const saved = JSON.parse(await box.tokenless("stats", "summary", "--json")).by_kind;

    assert.deepEqual(Object.keys(foretold), ["build_log_reduction", "context_memory", "unchanged"]);
    for (const [kind, { records, tokens_saved }] of Object.entries(foretold)) {
      assert.equal(saved[kind].records, records, kind);
      // A preview names a file at random.
      assert.ok(Math.abs(saved[kind].tokens_saved - tokens_saved) < 30, `${kind}: ${JSON.stringify(saved[kind])}`);
    }

    const [headline] = (await box.tokenless("stats", "summary")).split("\n");
    await slash(box);
    assert.ok(JSON.stringify(model.requests.at(-1).body.messages).includes(headline));
  });
}
