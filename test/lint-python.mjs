// Runs ruff on all Python code and mypy on its source, each adapter against the host that it is for.
// With `--fix`, ruff rewrites the files.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { CHECKOUT } from "./harness/isolate.mjs";
import { pinnedVenv } from "./harness/python.mjs";

const AGENTSCOPE = "plugins/agentscope/anolisa_tokenless_agentscope";
const fix = process.argv.includes("--fix");

function check(tool, ...args) {
  const { status } = spawnSync(join(pinnedVenv("python-tools"), tool), args, { cwd: CHECKOUT, stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}

const mypy = (pin, ...args) =>
  check("mypy", `--python-executable=${pinnedVenv(pin)}/python`, `--cache-dir=target/mypy/${pin}`, ...args);

check("ruff", "format", ...(fix ? [] : ["--check"]));
check("ruff", "check", ...(fix ? ["--fix"] : []));
mypy("python-tools", "native/python/anolisa_tokenless", "plugins/hermes/plugin", "scripts/bench/python_post_tool.py");
mypy("agentscope-2", `${AGENTSCOPE}/__init__.py`);
// The package's `__init__` leads mypy to the other version's module, whose faults here mean nothing.
mypy("agentscope-1", "--follow-imports=silent", `${AGENTSCOPE}/v1.py`);
