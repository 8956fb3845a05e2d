#!/usr/bin/env node
// The `tokenless` command of the npm package. The installer's commands go to its bundle, and
// everything else to the Rust command line in the addon.

import { join } from "node:path";
import { loadAddon } from "../../native/node/js/addon.ts";

const args = process.argv.slice(2);

if (["install", "uninstall", "doctor"].includes(args[0] ?? "")) {
  const installer: typeof import("./main.ts") = require(join(__dirname, "installer.cjs"));
  void installer.main(args).then((status) => {
    process.exitCode = status;
  });
} else {
  try {
    process.exitCode = loadAddon(__dirname).main(args);
  } catch (error) {
    console.error(`tokenless: ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  }
}
