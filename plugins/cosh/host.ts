// cosh, for the installer: it loads every folder among its extensions, so no config is edited.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Host, InstallError } from "../installer/host.ts";
import { type Machine, shellQuote } from "../installer/machine.ts";
import { readLink } from "../shared/layout.ts";

const extensionDir = (machine: Machine) => join(machine.home, ".copilot-shell", "extensions", "tokenless");
const isEnabled = (machine: Machine) => readLink(extensionDir(machine)) !== undefined;

export const cosh: Host = {
  id: "cosh",
  name: "cosh",
  command: "cosh",
  enablesOffline: true,
  recoversInShell: true,

  abilities: () => ({
    compressed: "on Cosh-NG: shell, search and MCP results, failed commands too; tool definitions",
    untouched: "file reads and repeated text; everything on the legacy Copilot Shell",
  }),

  isEnabled,

  enable(machine) {
    const folder = extensionDir(machine);
    if (existsSync(folder) && !isEnabled(machine)) {
      const fix = `mv ${shellQuote(folder)} ${shellQuote(join(folder, "../../tokenless.off"))} && tokenless install cosh`;
      throw new InstallError(`${folder} is not ours and was left alone`, fix);
    }
    machine.copyPlugin(folder);
  },

  disable(machine) {
    if (isEnabled(machine)) machine.remove(extensionDir(machine));
  },
};
