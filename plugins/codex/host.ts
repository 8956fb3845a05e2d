// Codex, for the installer: the adapter's folder is a one-plugin marketplace.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../installer/host.ts";
import type { Machine } from "../installer/machine.ts";
import { codexHome } from "./rules.ts";

const MARKETPLACE = "tokenless";
const PLUGIN = "tokenless@tokenless";
const TRUST = "start codex, enter /hooks and trust the Tokenless hooks";

/** A table as the host writes it, with the blank line before it. */
const table = (name: string) => new RegExp(String.raw`(?:^\r?\n)?^\[${name}\]\r?\n(?:\w+ *=.*(?:\r?\n|$))*`, "gm");
const MARKETPLACE_TABLE = table(String.raw`marketplaces\.${MARKETPLACE}`);
const PLUGIN_TABLE = table(String.raw`plugins\."${PLUGIN}"`);
const TRUST_TABLES = table(String.raw`hooks\.state\."${PLUGIN}:[^"\n]*"`);

/** The header that trusting a hook leaves, once no table follows under it. */
const EMPTY_TRUST = /(?:^\r?\n)?^\[hooks\.state\]\r?\n(?=\s*(?:\[(?!hooks\.state\.)|(?![\s\S])))/gm;

const configFile = (machine: Machine) => join(codexHome(machine.home), "config.toml");
const configOf = (machine: Machine) => machine.read(configFile(machine)) ?? "";
const find = (machine: Machine, pattern: RegExp) => configOf(machine).match(pattern)?.join("") ?? "";

const cacheDir = (machine: Machine) => join(codexHome(machine.home), "plugins", "cache", MARKETPLACE);

/** The text of every file in the host's copy of the plugin. */
function cachedText(machine: Machine): string {
  const folder = cacheDir(machine);
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const files = names.sort().map((name) => join(folder, name));
  return files.map((file) => (statSync(file).isFile() ? machine.read(file) : "")).join("");
}

function removeTables(machine: Machine, ...tables: RegExp[]): void {
  const config = configOf(machine);
  const rest = [...tables, EMPTY_TRUST].reduce((text, ours) => text.replace(ours, ""), config);
  if (rest !== config) machine.write(configFile(machine), rest);
}

export const codex: Host = {
  id: "codex",
  name: "Codex",
  command: "codex",
  recoversInShell: true,
  nextStep: `Codex runs no hook until you allow it: ${TRUST}.`,

  abilities: () => ({
    compressed: "MCP results of direct calls",
    untouched: "shell output (environment failures get a note), calls made in code mode, and tool definitions",
  }),

  isEnabled: (machine) => /^enabled *= *true/m.test(find(machine, PLUGIN_TABLE)),

  enable(machine) {
    const before = cachedText(machine);
    machine.run("plugin", "marketplace", "add", machine.pluginDir);
    machine.run("plugin", "add", PLUGIN);
    // Trust covers the plugin's content. A record that has lapsed would tell the doctor that all is well.
    if (cachedText(machine) !== before) removeTables(machine, TRUST_TABLES);
  },

  disable(machine) {
    if (machine.executable) {
      if (find(machine, PLUGIN_TABLE)) machine.run("plugin", "remove", PLUGIN);
      if (find(machine, MARKETPLACE_TABLE)) machine.run("plugin", "marketplace", "remove", MARKETPLACE);
    }
    removeTables(machine, PLUGIN_TABLE, MARKETPLACE_TABLE, TRUST_TABLES);
    machine.remove(cacheDir(machine));
  },

  diagnose: (machine) =>
    find(machine, TRUST_TABLES).includes("trusted_hash")
      ? []
      : [{ message: "the hooks are not trusted yet, so Codex skips them", fix: TRUST }],
};
