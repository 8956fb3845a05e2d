// A real before and after, with no agent and no key: runs a small failing test suite, and shows
// what a model would read in place of its output and how it would get the rest.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const SUITE = `import assert from "node:assert/strict";
import { test } from "node:test";

const withTax = (cents) => Math.floor(cents * 1.2);
for (let cents = 100; cents <= 800; cents += 100) {
  test(\`adds tax to \${cents} cents\`, () => assert.equal(withTax(cents), cents + cents / 5));
}
test("rounds to the nearest cent", () => assert.equal(withTax(1999), 2399));
`;

const folder = mkdtempSync(join(tmpdir(), "tokenless-demo-"));
const cli = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));

/** @param {string[]} args @param {string} [input] */
function node(args, input) {
  const env = { ...process.env, TOKENLESS_DATA_DIR: join(folder, "data") };
  return spawnSync(process.execPath, args, { cwd: folder, env, input, encoding: "utf8" });
}

try {
  writeFileSync(join(folder, "tax.test.mjs"), SUITE);
  const original = node(["--test", "--test-reporter=tap"]).stdout;
  const view = node([cli, "preview", "--command", "node --test"], original);
  if (view.status !== 0) throw new Error(view.stderr);
  const isWhole = node([cli, "retrieve", view.stdout]).stdout === original;
  console.log(`\n━━━ What \`node --test\` printed\n${original}`);
  console.log(`━━━ What the model reads\n${view.stdout}`);
  console.log(`━━━ ${view.stderr.trim()}. Retrieval ${isWhole ? "gave back every byte" : "FAILED"}.`);
  process.exitCode = isWhole ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true });
}
