// Runs test folders or files against the installed package. Build first.
//
//   node test/run.mjs test/package
//   node test/run.mjs test/hosts/opencode.test.mjs --test-name-pattern=retriev

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { runIsolated } from "./harness/isolate.mjs";
import { installPins } from "./harness/pins.mjs";
import { preparePython } from "./harness/python.mjs";

const args = process.argv.slice(2);
const flags = args.filter((arg) => arg.startsWith("-"));
const testsIn = (folder) => readdirSync(folder).filter((name) => name.endsWith(".test.mjs"));
const files = args
  .filter((arg) => !arg.startsWith("-"))
  .flatMap((path) => (statSync(path).isDirectory() ? testsIn(path).map((name) => join(path, name)) : [path]));

const folders = files.map((file) => file.split(/[\\/]/).at(-2));
const realHosts = folders.includes("hosts") || folders.includes("python");
if (folders.includes("hosts")) installPins();
if (folders.includes("python")) preparePython();
process.exitCode = runIsolated(["--test", "--test-reporter=spec", ...flags, ...files], { realHosts });
