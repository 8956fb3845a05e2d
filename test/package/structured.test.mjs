// The JavaScript API's operations on JSON, TOON and tool schemas, with a real validator as the judge of schemas.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import Ajv07 from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import { PREFIX, Sandbox } from "../harness/sandbox.mjs";

const { Tokenless } = createRequire(import.meta.url)(join(PREFIX, "lib/node_modules/tokenless"));
const open = (t) => new Tokenless({ settings: { data_dir: join(new Sandbox(t).root, "data") } });
const crates = Array.from({ length: 100 }, (_, id) => ({ id, name: `crate ${id}` }));

test("a response is reduced within the caller's limits, and a part of it retrieved", async (t) => {
  const tokenless = open(t);
  const attribution = { agent_id: "test", session_id: "s" };
  const json = JSON.stringify({ crates, note: "word ".repeat(100) });
  const { output, stash_keys } = await tokenless.compressResponse(json, { truncate_strings_at: 4, attribution });
  assert.equal(JSON.parse(output).note, "word[496 more characters, $.note]");
  const input = { hash_or_marker: output, visible_markers: stash_keys, path: "$.crates[50]" };
  assert.deepEqual(JSON.parse((await tokenless.retrieve(attribution, input)).payload), crates[50]);
});

test("TOON goes there and back", async (t) => {
  const tokenless = open(t);
  const { output, applied_operations } = await tokenless.compressToon(JSON.stringify(crates));
  assert.deepEqual(applied_operations, ["toon"]);
  assert.deepEqual(JSON.parse(await tokenless.decompressToon(output)), crates);
});

test("bad input is rejected with its cause", async (t) => {
  const tokenless = open(t);
  await assert.rejects(tokenless.compressResponse("{"), { code: "invalid_request", message: /line 1, column 2/ });
  await assert.rejects(tokenless.compressResponse(crates), /as a string/);
  await assert.rejects(tokenless.compressResponse('"\ud83e"'), /lone surrogate/);
  await assert.rejects(tokenless.compressResponse("{}", { depth: 1 }), /unknown field `depth`/);
});

test("a validator accepts and rejects the same instances before and after", async (t) => {
  const tokenless = open(t);
  const $defs = {
    size: { title: "Size", enum: ["S", "L"], examples: ["S"] },
    box: { type: "object", properties: { size: { $ref: "#/$defs/size" } }, required: ["size"] },
    unused: { type: "null" },
  };
  const shapes = [
    { $ref: "#/$defs/box" },
    { const: { title: "kept" } },
    { type: "array", items: [{ type: "number" }], additionalItems: false },
    { anyOf: [{ $ref: "#/$defs/size" }, { type: "number", title: "Count", description: "How many. ".repeat(60) }] },
  ];
  const values = [1, "S", "M", null, [1], [1, 2], {}, { size: "S" }, { size: "M" }, { title: "kept" }];
  const verdicts = (schema) => {
    const validate = new (schema.$schema ? Ajv07 : Ajv2020)({ strict: false }).compile(schema);
    return values.map((title) => validate({ title }));
  };
  for (const title of shapes) {
    const parameters = { $schema: "http://json-schema.org/draft-07/schema#", $defs, properties: { title } };
    const { output } = await tokenless.compressSchema(JSON.stringify({ name: "pack", parameters }));
    assert.ok(!output.includes("unused"));
    assert.deepEqual(new Set(verdicts(parameters)), new Set([true, false]));
    assert.deepEqual(verdicts(JSON.parse(output).parameters), verdicts(parameters));
  }
});
