// Context memory in the real Claude Code: text is folded only while the model still holds it.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash, ClaudeCode } from "../harness/claude-code.mjs";
import { call } from "../harness/model.mjs";
import {
  assertCompressedRun,
  assertReading,
  assertWholeRun,
  hashIn,
  passingRun,
  sourceFile,
} from "../harness/workload.mjs";

const print = (id) => bash(id, "cat limits.rs");
/** A reading straight after a folded one is always answered in full, which would hide a missing reset. */
const printLater = (id) => [bash(`${id}-pause`, "true"), print(id)];

async function start(t, options) {
  const claude = await ClaudeCode.installed(t, options);
  const file = claude.box.write("limits.rs", sourceFile());
  claude.permit({ allow: ["Bash", "Edit", "Write"] });
  return { claude, box: claude.box, model: claude.model, file, read: (id) => call(id, "Read", { file_path: file }) };
}

test("a second reading is folded, across tools, and can be retrieved", async (t) => {
  const { claude, model, read } = await start(t);
  const retrieve = () => bash("back", `tokenless retrieve ${hashIn(model.result("read"))}`);
  await claude.run([print("first"), read("read"), retrieve]);
  assertReading(model, { first: "whole", read: "folded", back: "whole" });
  assert.match(model.result("read"), /^240\t {4}pub const LIMIT_239:/m);
});

test("calls of one turn do not refer to each other", async (t) => {
  const { claude, model, read } = await start(t);
  await claude.run([[print("a"), bash("write", "touch other"), read("b")], print("next")]);
  assertReading(model, { a: "whole", b: "whole", next: "folded" });
});

test("a subagent has a memory of its own", async (t) => {
  const { claude, model } = await start(t);
  const agent = call("agent", "Agent", { description: "d", prompt: "look", run_in_background: false });
  await claude.run([
    agent,
    print("sub1"),
    print("sub2"),
    "seen",
    print("main1"),
    { ...agent, id: "agent2" },
    print("sub3"),
    "seen",
    ...printLater("main2"),
  ]);
  assertReading(model, { sub1: "whole", sub2: "folded", main1: "whole", sub3: "whole", main2: "folded" });
});

for (const command of ["/compact", "/clear"]) {
  test(`${command} empties it`, async (t) => {
    const { claude, model } = await start(t);
    const session = claude.session();
    await session.say("go", print("first"));
    await session.say("go on", print("before"));
    await session.say(command);
    await session.say("go on", ...printLater("after"), print("again"));
    assertReading(model, { before: "folded", after: "whole", again: "folded" });
  });
}

test("automatic compaction empties it", async (t) => {
  const { claude, model } = await start(t);
  const full = { calls: [bash("b", "true")], inputTokens: 99_000 };
  await claude.run([print("first"), bash("a", "true"), full, print("after")], ["--autocompact", "100000"]);
  assert.ok(!model.requests.at(-1).results.has("first"));
  assertReading(model, { after: "whole" });
});

test("results that were cleared without an event show as a shorter prompt, which empties it", async (t) => {
  const { claude, model } = await start(t);
  const at = (inputTokens, id) => ({ calls: [print(id)], inputTokens });
  await claude.run([
    at(50_000, "first"),
    at(55_000, "before"),
    { calls: [bash("pause", "true")], inputTokens: 30_000 },
    at(31_000, "after"),
    at(35_000, "again"),
  ]);
  assertReading(model, { before: "folded", after: "whole", again: "folded" });
});

test("a rewind by the SDK empties it", async (t) => {
  const { claude, model } = await start(t);
  const session = claude.session();
  await session.say("hello", "hello");
  const { prompt } = await session.say("go", print("first"));
  // The host reports a turn's result a moment before it accepts a rewind.
  let response;
  do {
    ({ response } = await session.control({ subtype: "rewind_conversation", target_message_uuid: prompt }));
  } while (response.response?.error === "turn running");
  await session.say("go on", print("after"));
  assert.ok(!model.requests.at(-1).results.has("first"), JSON.stringify(response));
  assertReading(model, { after: "whole" });
});

test("/rewind in the terminal empties it", async (t) => {
  const { claude, model } = await start(t);
  const { press, type, waitFor } = await claude.terminal();
  model.script("answer one", print("first"), print("before"), "answer two", ...printLater("after"), "answer three");
  await type("hello");
  await waitFor(/answer one/);
  await type("read it");
  await waitFor(/answer two/);
  await type("/rewind");
  await waitFor(/\(current\)/);
  await press("Up");
  await waitFor(/❯ read it[\s\S]*\(current\)/);
  await press("Enter");
  await waitFor(/Restore conversation/);
  await press("Enter");
  await waitFor(/^(?![\s\S]*(answer two|Restore conversation))[\s\S]*❯.read it/);
  await type("once more");
  await waitFor(/answer three/);
  assert.ok(!model.requests.at(-1).results.has("first"));
  assertReading(model, { before: "folded", after: "whole" });
});

test("a resumed or forked conversation starts with none", async (t) => {
  const { claude, model } = await start(t);
  const { session_id } = await claude.run([print("first")]);
  await claude.run([print("resumed")], ["--resume", session_id]);
  await claude.run([print("forked")], ["--resume", session_id, "--fork-session"]);
  assertReading(model, { resumed: "whole", forked: "whole" });
});

test("a result that another plugin replaces is not remembered", async (t) => {
  const { claude, box, model } = await start(t);
  box.write("other/.claude-plugin/plugin.json", { name: "other", version: "1.0.0" });
  box.write("other/hooks/hooks.json", { modules: ["./register.js"] });
  box.write(
    "other/hooks/register.js",
    `export function register(on) {
      on("session.append", { door: "tool-result" }, ($, e, next) => {
        const hide = (block) => (block.tool_use_id === "hidden" ? { ...block, content: "withheld" } : block);
        return next({ ...e, message: { ...e.message, content: e.message.content.map(hide) } });
      });
    }`,
  );
  const plugins = {
    before: [join(box.project, "other")],
    after: [join(box.adapters, "claude-code"), join(box.project, "other")],
  };
  for (const [order, folders] of Object.entries(plugins)) {
    await claude.run(
      [print("hidden"), print(order)],
      folders.flatMap((folder) => ["--plugin-dir", folder]),
    );
    assert.equal(model.requests.at(-1).results.get("hidden").text, "withheld");
  }
  assertReading(model, { before: "whole", after: "whole" });
});

test("after a failed edit the file is shown in full", async (t) => {
  const { claude, model, file, read } = await start(t);
  const edit = call("edit", "Edit", { file_path: file, old_string: "no such text", new_string: "x" });
  await claude.run([read("first"), edit, read("after")]);
  assertReading(model, { after: "whole" });
});

// The older model's Edit, like every model's Write, is refused for a file that counts as unread.
for (const [tool, input] of Object.entries({
  Edit: { old_string: "LIMIT_3:", new_string: "NEW:" },
  Write: { content: "NEW:" },
})) {
  test(`a folded Read costs no turn after a resume: ${tool} works, unless the file has changed`, async (t) => {
    const { claude, box, model, file, read } = await start(t);
    const args = ["--model", "claude-sonnet-4-5"];
    const change = (id) => call(id, tool, { file_path: file, ...input });
    const same = await claude.run([print("first"), read("folded")], args);
    assertReading(model, { folded: "folded" });
    await claude.run([change("allowed")], [...args, "--resume", same.session_id, "--fork-session"]);
    assert.ok(!model.outcome("allowed").isError, model.result("allowed"));
    assert.match(box.read(file), /NEW:/);

    box.write(file, `${sourceFile()}// the user's own line\n`);
    await claude.run([change("refused")], [...args, "--resume", same.session_id]);
    assert.ok(model.outcome("refused").isError);
    assert.match(box.read(file), /the user's own line/);
  });
}

/** The id of the adapter's child among the children of the host that this test started. */
function childOf({ pid }) {
  const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" "),
  );
  const child = children.find((id) => id && readFileSync(`/proc/${id}/cmdline`, "utf8").includes("child.cjs"));
  assert.ok(child, "the adapter has no child");
  return Number(child);
}

async function startWithLog(t) {
  const started = await start(t);
  started.box.write("bin/cargo", `#!/bin/sh\ncat <<'END'\n${passingRun()}END\n`, { mode: 0o755 });
  const session = started.claude.session();
  await session.say("go", print("first"));
  return { ...started, session };
}

test("a child that died is replaced at once, with an empty memory", async (t) => {
  const { model, session } = await startWithLog(t);
  process.kill(childOf(session), "SIGKILL");
  await session.say("go on", bash("log", "bin/cargo test"), print("after"), print("again"));
  assertCompressedRun(model.result("log"));
  assertReading(model, { after: "whole", again: "folded" });
});

test("a child that hangs costs one result its compression, and is replaced", async (t) => {
  const { model, session } = await startWithLog(t);
  const child = childOf(session);
  process.kill(child, "SIGSTOP");
  await session.say("go on", bash("hung", "bin/cargo test"), bash("log", "bin/cargo test --lib"), print("after"));
  assertWholeRun(model.result("hung"));
  assertCompressedRun(model.result("log"));
  assertReading(model, { after: "whole" });
  assert.notEqual(childOf(session), child);
});

test("a child that cannot start leaves every result alone, and doctor says so", async (t) => {
  const { claude, box, model } = await start(t);
  const link = join(box.adapters, "claude-code/tokenless-link.json");
  const node = box.write("broken-node", "#!/bin/sh\nexit 9\n", { mode: 0o755 });
  box.write(link, { ...JSON.parse(box.read(link)), node });
  await claude.run([print("first"), print("again")]);
  assertReading(model, { first: "whole", again: "whole" });
  const { status, stdout } = await box.run("tokenless", ["doctor"]);
  assert.equal(status, 1);
  assert.match(stdout, /child process, run by .*broken-node, dies \(9\)\n +fix: tokenless install claude-code/);
});

test("the command hook keeps no memory", async (t) => {
  const { claude, model } = await start(t, { pin: "claude-code-old" });
  await claude.run([print("first"), print("again")]);
  assertReading(model, { first: "whole", again: "whole" });
});
