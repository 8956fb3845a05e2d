// The agent hosts that the tests drive, at pinned versions, and their installation into a cache
// folder outside the checkout.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** Per pin: npm `dependencies`, and optionally more `npmArgs` for their installation. */
const PINS = {
  "claude-code": { dependencies: { "@anthropic-ai/claude-code": "2.1.358" } },
  // The oldest release that can replace a result. It has no hooks modules.
  "claude-code-old": { dependencies: { "@anthropic-ai/claude-code": "2.1.121" } },
  opencode: { dependencies: { "opencode-ai": "1.19.5" } },
  // The reference implementation: it ships the real `rtk`, and the benchmarks compare against it.
  reference: { dependencies: { "anolisa-tokenless": "0.8.4" }, npmArgs: ["--ignore-scripts"] },
};

const CACHE = process.env.TOKENLESS_TEST_CACHE ?? join(homedir(), ".cache", "tokenless-tests");

/** The `node_modules` folder of a pin, which is installed on first use. */
export function pinned(name) {
  const { dependencies, npmArgs = [] } = PINS[name];
  const digest = createHash("sha256").update(JSON.stringify(PINS[name])).digest("hex");
  const folder = join(CACHE, `${name}-${digest.slice(0, 8)}`);
  const stamp = join(folder, "installed");
  if (!existsSync(stamp)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies }));
    execFileSync("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", ...npmArgs], {
      cwd: folder,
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
  for (const name of Object.keys(PINS)) pinned(name);
}
