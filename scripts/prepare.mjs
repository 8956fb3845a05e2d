// npm's `prepare` step: builds the package for `npm pack` and for an install from a git URL.

import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// `npm ci` only fetches the tools; whichever script follows it builds what it needs.
if (process.env.npm_command !== "ci") {
  if (!existsSync("node_modules/esbuild")) {
    // A global install from git hands its own flags down, and the tools then go to the wrong place.
    const flags = "--global=false --location=project --prefix=. --include=dev --ignore-scripts --no-audit --no-fund";
    execSync(`npm ci ${flags}`, { stdio: ["ignore", 2, 2] });
  }
  await import("./build.mjs");
}
