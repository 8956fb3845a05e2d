// Qwen Code, for the installer: an extension, of which the host keeps a copy.

import { join } from "node:path";
import type { Host } from "../installer/host.ts";
import type { Machine } from "../installer/machine.ts";
import { readLink } from "../shared/layout.ts";

const NAME = "tokenless";

const configDir = (machine: Machine) => process.env.QWEN_HOME || join(machine.home, ".qwen");
const extensionDir = (machine: Machine) => join(configDir(machine), "extensions", NAME);
const isInstalled = (machine: Machine) => readLink(extensionDir(machine)) !== undefined;

interface Settings {
  disableAllHooks?: boolean;
  tools?: { executionSandbox?: unknown };
}

const settingsOf = (machine: Machine) => machine.readJson<Settings>(join(configDir(machine), "settings.json")) ?? {};

export const qwencode: Host = {
  id: "qwencode",
  name: "Qwen Code",
  command: "qwen",

  abilities: () => ({
    compressed: "only what the agent runs with `tokenless run`; environment failures get a note",
    untouched: "every result and tool definition, which the host lets no hook replace",
  }),

  isEnabled(machine) {
    // The host's commands would set a settings file that they cannot parse aside.
    settingsOf(machine);
    return isInstalled(machine);
  },

  enable(machine) {
    // The host refuses to install over an extension of the same name.
    if (isInstalled(machine)) machine.run("extensions", "uninstall", NAME);
    machine.run("extensions", "install", machine.pluginDir, "--consent");
  },

  disable(machine) {
    if (!isInstalled(machine)) return;
    if (machine.executable) machine.run("extensions", "uninstall", NAME);
    else machine.remove(extensionDir(machine));
  },

  diagnose(machine) {
    const { disableAllHooks, tools } = settingsOf(machine);
    return Object.entries({ disableAllHooks, "tools.executionSandbox": tools?.executionSandbox })
      .filter(([, value]) => value)
      .map(([key]) => ({ message: `"${key}" keeps hooks from running`, fix: "remove it from Qwen Code's settings" }));
  },
};
