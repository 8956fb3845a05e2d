// Context memory in the real OpenCode: text is folded only while the model still holds it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../harness/model.mjs";
import { bash, OpenCode } from "../harness/opencode.mjs";
import { assertReading, hashIn, sourceFile } from "../harness/workload.mjs";

const print = (id) => bash(id, "cat limits.rs");
/** A reading straight after a folded one is always answered in full, which would hide a missing reset. */
const printLater = (id) => [bash(`${id}-pause`, "true"), print(id)];
const read = (id) => call(id, "read", { filePath: "limits.rs" });

async function start(t, options) {
  const opencode = await OpenCode.installed(t, options);
  opencode.box.write("limits.rs", sourceFile());
  const { post, say } = await opencode.serve();
  const open = async () => (await post("/session", { title: "t" })).id;
  return { box: opencode.box, model: opencode.model, post, say, open };
}

test("within one server", async (t) => {
  const { model, post, say, open } = await start(t);

  await t.test("a second reading is folded, across tools, and can be retrieved", async () => {
    const retrieve = () => call("back", "tokenless_retrieve", { hash: hashIn(model.result("read")) });
    await say(await open(), print("first"), read("read"), retrieve);
    assertReading(model, { first: "whole", read: "folded", back: "whole" });
    assert.match(model.result("read"), /^240: {5}pub const LIMIT_239:/m);
  });

  await t.test("calls of one turn do not refer to each other", async () => {
    await say(await open(), [print("a"), read("b")], print("next"));
    assertReading(model, { a: "whole", b: "whole", next: "folded" });
  });

  await t.test("a subagent has a memory of its own", async () => {
    const task = call("task", "task", { description: "d", prompt: "look", subagent_type: "general" });
    await say(await open(), print("main1"), task, print("sub1"), print("sub2"), "seen", ...printLater("main2"));
    assertReading(model, { sub1: "whole", sub2: "folded", main2: "folded" });
  });

  await t.test("undo empties it", async () => {
    const session = await open();
    await say(session, "hello");
    const { info } = await say(session, print("undone"));
    await post(`/session/${session}/revert`, { messageID: info.parentID });
    await say(session, print("redone"));
    assert.ok(!model.requests.at(-1).results.has("undone"));
    assertReading(model, { redone: "whole" });
  });

  await t.test("compaction empties it", async () => {
    const session = await open();
    await say(session, print("old"));
    for (const answer of ["one", "two", "three"]) await say(session, answer);
    await post(`/session/${session}/summarize`, { providerID: "mock", modelID: "m" });
    await say(session, print("compacted"), print("refilled"));
    assert.ok(!model.requests.at(-1).results.has("old"));
    assertReading(model, { compacted: "whole", refilled: "folded" });
  });

  await t.test("a fork starts with none", async () => {
    const session = await open();
    await say(session, print("parent"));
    await say((await post(`/session/${session}/fork`)).id, print("forked"));
    assertReading(model, { forked: "whole" });
  });

  await t.test("after a failed edit the file is shown in full", async () => {
    const edit = call("edit", "edit", { filePath: "limits.rs", oldString: "no such text", newString: "x" });
    await say(await open(), read("before edit"), edit, read("after edit"));
    assertReading(model, { "after edit": "whole" });
  });
});

test("pruning, which raises no event, empties it", async (t) => {
  const { box, model, say, open } = await start(t, { config: { compaction: { prune: true } } });
  // The host prunes by characters and memory ages by tokens, so these push the reading out of one and not the other.
  const filler = Array.from({ length: 7 }, (_, i) => {
    box.write(`filler${i}.txt`, `${`${i}${"=".repeat(399)}\n`.repeat(100)}`);
    return bash(`filler${i}`, `cat filler${i}.txt`);
  });
  const session = await open();
  await say(session, print("first"), ...filler, print("before"));
  for (const answer of ["one", "two", "three"]) await say(session, answer);
  await say(session, ...printLater("after"));
  assert.doesNotMatch(model.requests.at(-1).results.get("first").text, /LIMIT/);
  assertReading(model, { before: "folded", after: "whole" });
});

test("a result that another plugin replaces is not remembered", async (t) => {
  const opencode = await OpenCode.installed(t);
  opencode.box.write("limits.rs", sourceFile());
  opencode.box.write(
    `${opencode.folder}/plugins/z-other.js`,
    `const after = async ({ callID }, result) => { if (callID === "hidden") result.output = "withheld"; };
    export default { id: "other", server: async () => ({ "tool.execute.after": after }) };`,
  );
  await opencode.run([print("hidden"), print("after"), print("again")]);
  assert.equal(opencode.model.result("hidden"), "withheld");
  assertReading(opencode.model, { after: "whole", again: "folded" });
});
