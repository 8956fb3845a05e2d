// OpenCode, for the installer: it loads every file in its plugins folder, so no config is edited.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Host, InstallError } from "../installer/host.ts";
import { type Machine, shellQuote } from "../installer/machine.ts";

const HEADER = "// Written by `tokenless install`, and removed by `tokenless uninstall opencode`.\n";

function loaderFile(machine: Machine): string {
  return join(process.env.XDG_CONFIG_HOME || join(machine.home, ".config"), "opencode", "plugins", "tokenless.js");
}

const isEnabled = (machine: Machine) => machine.read(loaderFile(machine))?.startsWith(HEADER) === true;

export const opencode: Host = {
  id: "opencode",
  name: "OpenCode",
  command: "opencode",
  enablesOffline: true,

  abilities: () => ({
    compressed: "built-in and MCP results, failed commands too; repeated text; built-in tool descriptions",
    untouched: "tool errors, and the definitions of MCP tools",
  }),

  isEnabled,

  enable(machine) {
    const file = loaderFile(machine);
    if (lstatSync(file, { throwIfNoEntry: false }) && !isEnabled(machine)) {
      const fix = `mv ${shellQuote(file)} ${shellQuote(`${file}.off`)} && tokenless install opencode`;
      throw new InstallError(`${file} is not ours and was left alone`, fix);
    }
    // Unlike a symlink, this loads quietly once the adapters folder is gone.
    const url = JSON.stringify(pathToFileURL(join(machine.pluginDir, "index.js")).href);
    const absent = '{ id: "tokenless", server: async () => ({}) }';
    machine.write(
      file,
      `${HEADER}export default await import(${url}).then(\n  (plugin) => plugin.default,\n  () => (${absent}),\n);\n`,
    );
  },

  disable(machine) {
    if (isEnabled(machine)) machine.remove(loaderFile(machine));
  },
};
