// Tool definitions as the real Claude Code and OpenCode send them, with and without Tokenless.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { bash, ClaudeCode } from "../harness/claude-code.mjs";
import { call } from "../harness/model.mjs";
import { OpenCode } from "../harness/opencode.mjs";
import { PREFIX } from "../harness/sandbox.mjs";
import { hashIn } from "../harness/workload.mjs";

const { countTokens } = createRequire(import.meta.url)(join(PREFIX, "lib/node_modules/tokenless"));
const words = (text) => text.match(/[\p{L}\p{N}]+/gu);

const HOSTS = {
  "claude-code": { Host: ClaudeCode, agent: "Agent", retrieve: (hash) => bash("back", `tokenless retrieve ${hash}`) },
  opencode: { Host: OpenCode, agent: "task", retrieve: (hash) => call("back", "tokenless_retrieve", { hash }) },
};

for (const [id, { Host, agent, retrieve }] of Object.entries(HOSTS)) {
  test(`${id}: descriptions shrink and keep every word; truncation is opt-in and retrievable`, async (t) => {
    const host = await Host.start(t);
    const { box, model } = host;
    const toolsOfRun = async (...steps) => {
      const first = model.requests.length;
      await host.run(steps);
      // Definitions that changed between requests would break the prompt cache.
      assert.deepEqual(model.requests.at(-1).tools, model.requests[first].tools);
      return model.requests[first].tools;
    };
    const describe = (tools, name) => tools.find((tool) => tool.name === name).description;
    const size = (tools) => countTokens(JSON.stringify(tools));
    const ofHost = (tools) => tools.filter(({ name }) => name !== "tokenless_retrieve");

    const original = await toolsOfRun();
    await box.tokenless("install", id);
    const cleaned = await toolsOfRun();
    box.env.TOKENLESS_SCHEMA_TRUNCATION_ENABLED = "1";
    const truncated = await toolsOfRun(() => retrieve(hashIn(describe(model.requests.at(-1).tools, agent))));
    t.diagnostic(
      `tokens a request: ${size(original)} without, ${size(cleaned)} by default, ${size(truncated)} truncated`,
    );
    t.diagnostic(`of which our own tool: ${size(cleaned) - size(ofHost(cleaned))}`);

    assert.ok(size(ofHost(cleaned)) < size(original));
    for (const { name, description } of original) assert.deepEqual(words(describe(cleaned, name)), words(description));
    assert.ok(size(truncated) < size(cleaned) * 0.9);
    assert.ok(model.result("back").length > 1500, model.result("back"));
    assert.ok(
      words(model.result("back"))
        .join(" ")
        .includes(words(describe(original, agent)).slice(0, 4).join(" ")),
    );
  });
}
