// The ways to hand Tokenless a tool result, and the peers. Each takes a list of protocol requests
// and gives the time that they took, in a HOME of its own with storing and statistics on.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** @typedef {import("../../native/node/js/client.ts").Request<"post_tool">} Request */
/** @typedef {{ total_ms: number, median_ms: number }} Timing */
/** @typedef {(requests: Request[], home: string) => Promise<Timing | undefined>} Interface */

export const inCheckout = (/** @type {string} */ path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const BINARY = inCheckout("target/release/tokenless");
/** As `plugins/claude-code/channel.ts` starts the child. */
const CHILD_FLAG = "--max-semi-space-size=2";
const { Tokenless } = createRequire(import.meta.url)(inCheckout("dist/index.cjs"));

/** @param {import("./inputs.mjs").Call & { failed?: boolean }} call @param {string} session @returns {Request} */
export function request({ tool, arguments: args, content, failed }, session) {
  return {
    protocol_version: 2,
    operation: "post_tool",
    attribution: { agent_id: "bench", session_id: session },
    input: {
      result_kind: "tool",
      tool_name: tool,
      content,
      status: failed ? "error" : "success",
      content_origin:
        tool === "Bash" ? "command_output" : /^(Read|Edit|Write|Glob)$/.test(tool) ? "file_content" : "api_response",
      output_optimization: "none",
      capabilities: {
        replace_output: true,
        replace_with_text: true,
        recovery: { kind: "shell" },
        tracks_context: true,
      },
      arguments: args,
    },
  };
}

/** @template Calls, Result @param {(requests: Calls, home: string) => Promise<Result>} run @param {Calls} requests */
export async function inScratchHome(run, requests) {
  const home = mkdtempSync(join(tmpdir(), "tokenless-bench-"));
  try {
    return await run(requests, home);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

/** The most calls in one timing. */
export const MAX_CALLS = 100_000;

/** @param {Float64Array} times */
const sum = (times) => times.reduce((a, b) => a + b, 0);

/** @param {ArrayLike<number>} values */
export const median = (values) => Float64Array.from(values).sort()[values.length >> 1] ?? Number.NaN;

/** @param {number | undefined} pid */
function residentMb(pid) {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 0.001024;
}

/** @template T @param {Iterable<T>} items @param {(item: T) => unknown} work */
async function timeEach(items, work) {
  // A growing array would make V8 enlarge its heap, which would count as the API's memory.
  const slots = new Float64Array(MAX_CALLS);
  let count = 0;
  for (const item of items) {
    const started = performance.now();
    await work(item);
    slots[count++] = performance.now() - started;
  }
  const times = slots.subarray(0, count);
  const tenth = Math.ceil(times.length / 10);
  return {
    total_ms: sum(times),
    first_ms: sum(times.slice(0, tenth)) / tenth,
    last_ms: sum(times.slice(-tenth)) / tenth,
    median_ms: median(times),
  };
}

/** The reference takes its home from the user database, so its stores are named too. @param {string} home */
const environment = (home) => ({
  HOME: home,
  PATH: join(home, "bin") + delimiter + process.env.PATH,
  TOKENLESS_DATA_DIR: join(home, ".tokenless"),
});

/** @param {string} home @param {string[]} command @param {string} [input] */
function runOnce(home, [program = "", ...args], input) {
  const done = spawnSync(program, args, { input, env: environment(home), maxBuffer: 2 ** 30 });
  if (done.status !== 0) throw new Error(`${program} failed: ${done.error ?? done.stderr}`);
  return done.stdout;
}

/** One line in, one line out; the first exchange, which waits for the start, is not timed. */
/** @param {string} home @param {string[]} command @param {string[]} lines */
async function timeLines(home, [program = "", ...args], lines) {
  const child = spawn(program, args, { env: environment(home), stdio: ["pipe", "pipe", "inherit"] });
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const exchange = (/** @type {string} */ line) => {
    child.stdin.write(`${line}\n`);
    return replies.next();
  };
  await exchange("{}");
  const timing = { ...(await timeEach(lines, exchange)), resident_mb: residentMb(child.pid) };
  child.stdin.end();
  await once(child, "exit");
  return timing;
}

/** Installs the checkout's build into `home`, and gives the path of one of Claude Code's entries. */
/** @param {string} home @param {string} entry */
function claudeCode(home, entry) {
  mkdirSync(join(home, "bin"));
  symlinkSync(inCheckout("dist/cli.cjs"), join(home, "bin/tokenless"));
  runOnce(home, [
    process.execPath,
    "-e",
    "require(process.argv[1]).afterPackageInstall()",
    inCheckout("dist/installer.cjs"),
  ]);
  return [process.execPath, join(home, ".local/share/anolisa/adapters/tokenless/claude-code", entry)];
}

/** @param {string} python @param {string[]} script @returns {Interface} */
export const pythonScript = (python, script) => async (requests, home) => {
  const file = join(home, "requests.jsonl");
  writeFileSync(file, requests.map((one) => JSON.stringify(one)).join("\n"));
  return JSON.parse(String(runOnce(home, [python, "-B", ...script, file])));
};

/** One process a call. The reference takes none of our additions to the protocol. */
/** @param {string[]} command @param {boolean} [isReference] @returns {Interface} */
export const perProcess = (command, isReference) => (requests, home) => {
  const plain = (/** @type {string} */ key, /** @type {unknown} */ value) =>
    key === "arguments" || key === "tracks_context" ? undefined : value;
  const texts = requests.map((one) => JSON.stringify(one, isReference ? plain : undefined));
  // The reference fails on a few recorded results. Those calls count with the time that they took.
  const [program = "", ...args] = command;
  const tolerant = (/** @type {string} */ input) =>
    spawnSync(program, [...args, "compress"], { input, env: environment(home), maxBuffer: 2 ** 30 });
  return timeEach(texts, isReference ? tolerant : (text) => runOnce(home, [...command, "compress"], text));
};

/** @type {Record<string, (requests: Iterable<Request>, home: string) => ReturnType<typeof timeLines>>} */
export const LONG_LIVED = {
  async api(requests, home) {
    const tokenless = new Tokenless({ settings: { data_dir: home } });
    const timing = await timeEach(requests, ({ attribution, input }) => tokenless.postTool(attribution, input));
    return { ...timing, resident_mb: residentMb(process.pid) };
  },

  lines: (requests, home) =>
    timeLines(
      home,
      [BINARY, "compress", "--lines"],
      Array.from(requests, (one) => JSON.stringify(one)),
    ),

  /** The module's round trip to its child. `claude-delay.mjs` times it inside the real host. */
  module(requests, home) {
    const lines = Array.from(requests, ({ attribution, input }, batch) => {
      const call = { tool: input.tool_name, input: input.arguments, shown: input.content, isError: false };
      return JSON.stringify({
        method: "shrink",
        params: { ...call, place: attribution, canRetrieve: true, batch: `${batch}` },
      });
    });
    return timeLines(home, claudeCode(home, "child.cjs").toSpliced(1, 0, CHILD_FLAG), lines);
  },
};

/** @type {Record<string, Interface>} */
export const OURS = {
  ...LONG_LIVED,

  async hook(requests, home) {
    // A command hook cannot replace a Read.
    if (requests.some(({ input }) => input.tool_name !== "Bash")) return undefined;
    const command = claudeCode(home, "hook.cjs");
    const events = requests.map(({ attribution, input }) => {
      const call = { tool_name: "Bash", tool_input: input.arguments, tool_response: { stdout: input.content } };
      return JSON.stringify({ hook_event_name: "PostToolUse", session_id: attribution.session_id, ...call });
    });
    return timeEach(events, (event) => runOnce(home, command, event));
  },

  cli: perProcess([process.execPath, inCheckout("dist/cli.cjs")]),
  binary: perProcess([BINARY]),
};
