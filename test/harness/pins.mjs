// The agent hosts that the tests drive, at pinned versions, and their installation into a cache
// folder outside the checkout.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

// npm takes minutes to work out DeepSeek Harness's peers, so they are named. It does not boot on the newest Cordis.
const DSH_PEERS = `anonymous-user-id atomic-write bash-local code-runtime compaction fs invariants output-retention
  sandbox scope session-telemetry session-title-llm shell spill subagent-in-process-driver timeout workflow`;
const DSH = {
  "@deepseek-ai/dsh": "0.1.0-rc.8",
  "@deepseek-ai/cordis": "4.0.1",
  "@deepseek-ai/cordis-plugin-group": "1.0.1",
  "@deepseek-ai/cordis-plugin-hmr": "1.0.16",
  "@deepseek-ai/cordis-plugin-include": "1.0.6",
  "@deepseek-ai/cordis-plugin-loader": "1.0.2",
  "@deepseek-ai/cordis-plugin-timer": "1.1.3",
  ...Object.fromEntries(DSH_PEERS.split(/\s+/).map((name) => [`@deepseek-ai/dsh-${name}`, "0.1.0-rc.8"])),
};

/** Hosts that need this Node, and get it from conda-forge unless the tests run on it. */
const NEW_NODE = "24.16";
const ON_NEW_NODE = ["openclaw", "dsh", "qwencode"];

/** Per pin: npm `dependencies`, and optionally more `npmArgs` for their installation. */
const PINS = {
  "claude-code": { dependencies: { "@anthropic-ai/claude-code": "2.1.358" } },
  // The oldest release on which the hooks module runs.
  "claude-code-first-module": { dependencies: { "@anthropic-ai/claude-code": "2.1.336" } },
  // The oldest release that can replace a result. It has no hooks modules.
  "claude-code-old": { dependencies: { "@anthropic-ai/claude-code": "2.1.121" } },
  opencode: { dependencies: { "opencode-ai": "1.19.5" } },
  openclaw: { dependencies: { openclaw: "2026.9.6" } },
  qoder: { dependencies: { "@qoder-ai/qodercli": "1.1.112" }, npmArgs: ["--ignore-scripts"] },
  dsh: { dependencies: DSH, npmArgs: ["--legacy-peer-deps"] },
  codex: { dependencies: { "@openai/codex": "0.177.4" } },
  qwencode: { dependencies: { "@qwen-code/qwen-code": "0.24.4" } },
  // The reference implementation: it ships the real `rtk`, and the benchmarks compare against it.
  reference: { dependencies: { "anolisa-tokenless": "0.8.4" }, npmArgs: ["--ignore-scripts"] },
};

export const CACHE = process.env.TOKENLESS_TEST_CACHE ?? join(homedir(), ".cache", "tokenless-tests");

/** The folder of a Node that is new enough for every host, which is installed on first use. */
export function newNodeBin() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  const [wantedMajor, wantedMinor] = NEW_NODE.split(".").map(Number);
  if (major === wantedMajor && minor >= wantedMinor) return dirname(process.execPath);
  const folder = join(CACHE, `node-${NEW_NODE}`);
  if (!existsSync(join(folder, "bin/node"))) {
    const args = ["create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", `nodejs=${NEW_NODE}`];
    execFileSync("micromamba", args, { stdio: ["ignore", 2, 2] });
  }
  return join(folder, "bin");
}

/** The `node_modules` folder of a pin, which is installed on first use. */
export function pinned(name) {
  const { dependencies, npmArgs = [] } = PINS[name];
  const digest = createHash("sha256").update(JSON.stringify(PINS[name])).digest("hex");
  const folder = join(CACHE, `${name}-${digest.slice(0, 8)}`);
  const stamp = join(folder, "installed");
  if (!existsSync(stamp)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies }));
    const PATH = [...(ON_NEW_NODE.includes(name) ? [newNodeBin()] : []), process.env.PATH].join(delimiter);
    execFileSync("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", ...npmArgs], {
      cwd: folder,
      env: { ...process.env, PATH },
      stdio: ["ignore", 2, 2],
    });
    writeFileSync(stamp, "");
  }
  return join(folder, "node_modules");
}

/** The folder that holds a pin's commands, for a sandbox's PATH. */
export const pinnedBin = (name) => join(pinned(name), ".bin");

/** The folder of the reference's native `tokenless` and `rtk`. */
export const referenceBin = () =>
  join(pinned("reference"), `@anolisa/tokenless-${process.platform}-${process.arch}/bin`);

/** Installs whatever is missing. The tests themselves have no network to do it. */
export function installPins() {
  newNodeBin();
  for (const name of Object.keys(PINS)) pinned(name);
}
