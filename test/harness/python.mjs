// Python for the tests: virtual environments at the versions in `pins/`, kept in the cache folder,
// and the project's two wheels.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "./isolate.mjs";
import { CACHE, pinned } from "./pins.mjs";

const WHEELS = join(CHECKOUT, "target/test-wheels");

const run = (command, args, options) => execFileSync(command, args, { stdio: ["ignore", 2, 2], ...options });

/** The `bin` folder of a pinned environment, which is installed on first use. */
export function pinnedVenv(name) {
  const requirements = join(CHECKOUT, "test/harness/pins", `${name}.txt`);
  const digest = createHash("sha256").update(readFileSync(requirements)).digest("hex");
  const folder = join(CACHE, `${name}-${digest.slice(0, 8)}`);
  const stamp = join(folder, "installed");
  if (!existsSync(stamp)) {
    run("python3", ["-m", "venv", "--clear", folder]);
    run(join(folder, "bin/pip"), ["install", "--quiet", "--no-deps", "--no-compile", "--requirement", requirements]);
    writeFileSync(stamp, "");
  }
  return join(folder, "bin");
}

/** Installs and builds what `test/python` needs. The tests themselves have no network to do it. */
export function preparePython() {
  pinned("reference");
  for (const name of ["agentscope-1", "agentscope-2", "hermes"]) pinnedVenv(name);
  rmSync(WHEELS, { recursive: true, force: true });
  run("make", ["--silent", "python-wheel", `PYTHON=${pinnedVenv("python-tools")}/python`, `WHEELS=${WHEELS}`], {
    cwd: CHECKOUT,
    env: { ...process.env, MATURIN_PEP517_ARGS: "--profile dev", PIP_QUIET: "1" },
  });
}

export const wheels = () => readdirSync(WHEELS).map((name) => join(WHEELS, name));

/**
 * Makes a new virtual environment in a sandbox, installs the SDK's wheel and gives its `python`.
 * With the name of an AgentScope pin, that pin's packages and the second wheel are there too.
 */
export async function installWheels(box, agentscope) {
  const tools = join(pinnedVenv("python-tools"), "python");
  const folder = join(box.root, "venv");
  const python = join(folder, "bin/python");
  await box.ok(tools, ["-m", "venv", "--without-pip", folder]);
  if (agentscope) {
    const packagesOf = (program) => box.ok(program, ["-c", "import site; print(site.getsitepackages()[0], end='')"]);
    const pinnedPackages = await packagesOf(join(pinnedVenv(agentscope), "python"));
    box.write(join(await packagesOf(python), "pinned.pth"), `${pinnedPackages}\n`);
  }
  const chosen = wheels().filter((wheel) => agentscope || !wheel.includes("_agentscope-"));
  await box.ok(tools, ["-m", "pip", "--python", python, "install", "--quiet", "--no-index", ...chosen]);
  return python;
}

/** The Python examples under a heading of `docs/python.md`, as one program. */
export function examples(heading) {
  const sections = readFileSync(join(CHECKOUT, "docs/python.md"), "utf8").split(/^#{2,} /m);
  const section = sections.find((text) => text.startsWith(`${heading}\n`));
  return [...section.matchAll(/^```python\n(.*?)^```/gms)].map(([, code]) => code).join("\n");
}
