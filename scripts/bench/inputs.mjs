// Generated tool results for each compressor, of any size. They come from a seed, so that every
// run times the same text and no call repeats another.

/** @typedef {{ tool: string, arguments: Record<string, unknown>, content: string }} Call */
/** @typedef {{ number(below: number): number, word(): string }} Dice */

const WORDS = `account amber batch border cache candle config delta engine export filter garden handler index
journal kernel ledger market notice order packet query record signal ticket update vector window yield zone`.split(
  /\s+/,
);

/** @param {number} seed @returns {Dice} */
function dice(seed) {
  let state = seed + 1;
  const number = (/** @type {number} */ below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
  return { number, word: () => WORDS[number(WORDS.length)] ?? "" };
}

const clock = (/** @type {number} */ n) => new Date(1.9e12 + n * 137).toISOString();
const code = (/** @type {Dice} */ d) =>
  `    let ${d.word()}_${d.number(99)} = ${d.word()}.${d.word()}(${d.number(999)});`;
const record = (/** @type {Dice} */ d, /** @type {number} */ n) => ({
  id: n,
  name: `${d.word()}-${d.word()}`,
  state: d.number(200) ? "active" : "failed",
  size: d.number(9000),
  updated: clock(n),
});

/**
 * Per compressor: the command, the nth piece of its output, and what goes around the pieces.
 * @type {Record<string, { command?: string, piece(d: Dice, n: number): string, around?: [string, string] }>}
 */
const KINDS = {
  "test run": {
    command: "cargo test",
    piece: (d, n) => `test ${d.word()}::${d.word()}_${n} ... ${d.number(300) ? "\x1b[32mok\x1b[0m" : "FAILED"}\n`,
    around: ["", "\ntest result: FAILED. 9 passed; 1 failed\n"],
  },
  "stack traces": {
    command: "node server.js",
    piece: (d, n) =>
      `TypeError: cannot read ${d.word()} of job ${n}\n    at ${d.word()} (src/${d.word()}.js:${d.number(400)}:9)\n` +
      Array.from(
        { length: 6 },
        () => `    at ${d.word()} (node_modules/${d.word()}/index.js:${d.number(900)}:5)\n`,
      ).join(""),
  },
  diagnostics: {
    command: "./lint",
    piece: (d) => `src/${d.word()}.c:${d.number(900)}:${d.number(80)}: warning: unused variable '${d.word()}'\n`,
  },
  log: {
    command: "docker logs api",
    piece: (d, n) =>
      d.number(2000)
        ? `${clock(n)} INFO GET /${d.word()}/${d.number(9999)} status=200 took=${d.number(80)}ms id=${d.number(2 ** 30).toString(16)}0\n`
        : `${clock(n)} ERROR the ${d.word()} store refused a write\n`,
  },
  search: {
    command: "grep -rn let packages",
    piece: (d, n) => `packages/service/src/part${n >> 3}.rs:${(n % 8) * 40 + d.number(40) + 1}:${code(d)}\n`,
  },
  listing: { command: "find . -type f", piece: (d, n) => `./packages/unit${n >> 4}/src/${d.word()}_${n}.ts\n` },
  columns: {
    command: "./jobs",
    piece: (d, n) =>
      `${`${d.word()}-${n}`.padEnd(24)}${d.word().padEnd(12)}${String(d.number(9999)).padStart(8)}   ${d.word()}\n`,
  },
  diff: {
    command: "git diff",
    piece: (d, n) =>
      `diff --git a/src/f${n}.rs b/src/f${n}.rs\nindex 1a2b3c4..5d6e7f8 100644\n--- a/src/f${n}.rs\n+++ b/src/f${n}.rs\n` +
      `@@ -7,3 +7,3 @@\n ${code(d)}\n-${code(d)}\n+${code(d)}\n ${code(d)}\n`,
  },
  "file read": { piece: (d, n) => `${String(n + 1).padStart(6)}\t${code(d)}\n` },
  json: {
    command: "curl -s localhost/items",
    piece: (d, n) => `${n ? ",\n" : ""}${JSON.stringify(record(d, n), null, 2)}`,
    around: ["[", "]\n"],
  },
  csv: {
    command: "./export",
    piece: (d, n) => `${Object.values(record(d, n)).map((value) => `"${value}"`)}\n`,
    around: ["id,name,state,size,updated\n", ""],
  },
  html: {
    command: "curl -s localhost/guide",
    piece: (d, n) =>
      `<section class="card"><h2>Step ${n}</h2><p>The ${d.word()} <b>${d.word()}</b> needs a ${d.word()}.</p></section>\n`,
    around: ["<!doctype html><html><body><main>", "</main></body></html>\n"],
  },
};

export const COMPRESSORS = Object.keys(KINDS);

/** @param {string} compressor @param {number} bytes @param {number} seed @returns {Call} */
export function generate(compressor, bytes, seed) {
  const kind = KINDS[compressor];
  if (!kind) throw new Error(`no such compressor: ${compressor}`);
  const [before, after] = kind.around ?? ["", ""];
  const d = dice(seed);
  const pieces = [];
  for (let size = 0; size < bytes; size += pieces.at(-1)?.length ?? 0) pieces.push(kind.piece(d, pieces.length));
  const content = before + pieces.join("") + after;
  return kind.command
    ? { tool: "Bash", arguments: { command: kind.command }, content }
    : { tool: "Read", arguments: { file_path: "/src/main.rs" }, content };
}

/** @param {number} count @param {(n: number) => string} line */
const many = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("");
const letters = (/** @type {number} */ n) =>
  n.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[Number(digit)] ?? "");

/** Inputs built to be slow: a shell line and its output. @type {Record<string, () => [string, string]>} */
export const HOSTILE = {
  "10 MB line of words": () => ["./run", many(1.7e6, (n) => `${letters(n)} `)],
  "10 MB word": () => ["./run", many(2.1e6, (n) => letters(n * 7))],
  "10 MB of one letter": () => ["./run", "a".repeat(1e7)],
  "10 MB of spaces": () => ["./run", " ".repeat(1e7)],
  "10 MB of slashes": () => ["find .", "/\\".repeat(5e6)],
  "10 MB of carriage returns": () => ["./run", "1%\r".repeat(3.3e6)],
  "10 MB line of matches": () => ["grep -rn a .", `a.js:1:${"a".repeat(1e7)}`],
  "2 million short lines": () => ["./run", "a\nb\n".repeat(1e6)],
  "60 million blank lines": () => ["./run", "\n".repeat(6e7)],
  "a million log templates": () => ["./run", many(1e6, (n) => `${clock(n)} INFO ${letters(n)} is ${letters(n * 3)}\n`)],
  "JSON a million deep": () => ["./run", "[".repeat(1e6) + "]".repeat(1e6)],
  "HTML a million deep": () => ["curl localhost", `<!doctype html><html><body>${"<div>".repeat(1e6)}text`],
  "64 KB pipeline": () => ["a|".repeat(32_000).concat("a"), "text\n".repeat(100)],
  "64 KB of broken shell": () => ["$( ' \" ` <<".repeat(5800), "text\n".repeat(100)],
};
