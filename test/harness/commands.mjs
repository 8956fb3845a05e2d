// Stand-in commands for host tests whose subject is the adapter and not a real tool's output.

import { call } from "./model.mjs";
import { hashIn, passingRun } from "./workload.mjs";

/** Ends with 127 and says nothing, which is what earns a note. */
export const SILENT_FAILURE = "no-such-program 2>/dev/null";
export const NOTE = /\[tokenless\] Exit code 127: a command was not found/;

/** Writes a program that prints a test run and ends with `status`. Gives its command line. */
export function writeRun(box, passing, status = 0) {
  const program = `run-${passing}-${status}/cargo`;
  box.write(program, `#!/bin/sh\ncat <<'END'\n${passingRun(passing)}END\nexit ${status}\n`, { mode: 0o755 });
  return `${program} test`;
}

/** A step that asks the retrieve tool for the original of an earlier call. */
export const retrieveStep = (id, of, selector) => (model) =>
  call(id, "tokenless_retrieve", { hash: hashIn(model.result(of)), ...selector });

/** Removes the package as a user would, without running our uninstaller. */
export const removePackage = (box) =>
  box.ok("npm", ["uninstall", "--global", "--offline", "--prefix", box.prefix, "tokenless"]);
