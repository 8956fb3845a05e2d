// Qoder CLI, for the installer. The host runs a cached copy of the plugin, which finds the package by its link.

import { join } from "node:path";
import type { Host } from "../installer/host.ts";
import type { Machine } from "../installer/machine.ts";
import { configDir, hasRuleAgainstRetrieval } from "./rules.ts";

const PLUGIN = "tokenless@local";

const inConfig = (machine: Machine, path: string) => join(configDir(machine.home), path);
const settingsFile = (machine: Machine) => inConfig(machine, "settings.json");
const recordsFile = (machine: Machine) => inConfig(machine, "plugins/installed_plugins_v2.json");
const cachedCopy = (machine: Machine) => inConfig(machine, "plugins/cache/local/tokenless");
const enabledPlugins = (machine: Machine) =>
  machine.readJson<{ enabledPlugins?: Record<string, boolean> }>(settingsFile(machine))?.enabledPlugins ?? {};

export const qoder: Host = {
  id: "qoder",
  name: "Qoder CLI",
  command: "qodercli",
  recoversInShell: true,

  abilities: () => ({
    compressed: "successful Bash, Grep, Glob and MCP results",
    untouched: "failed calls (environment failures get a note), Read, repeated text and tool definitions",
  }),

  isEnabled: (machine) => enabledPlugins(machine)[PLUGIN] === true,

  enable(machine) {
    machine.run("plugins", "install", machine.pluginDir, "--scope", "user");
  },

  disable(machine) {
    const isRecorded = machine.read(recordsFile(machine))?.includes(`"${PLUGIN}"`);
    if (isRecorded && machine.executable) machine.run("plugins", "uninstall", PLUGIN);
    else if (isRecorded) machine.editJson(recordsFile(machine), ["plugins", PLUGIN], undefined);
    // The host's command leaves its table behind, empty, and its copy of the plugin.
    const hasOthers = Object.keys(enabledPlugins(machine)).some((other) => other !== PLUGIN);
    machine.editJson(settingsFile(machine), hasOthers ? ["enabledPlugins", PLUGIN] : ["enabledPlugins"], undefined);
    machine.remove(cachedCopy(machine));
  },

  diagnose() {
    const message = "an ask or deny rule covers `tokenless retrieve`, so only lossless compression applies";
    return hasRuleAgainstRetrieval(process.cwd()) ? [{ message, fix: "narrow that rule in Qoder's settings" }] : [];
  },
};
