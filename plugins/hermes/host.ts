// Hermes, for the installer: it loads the folders in its `plugins` that its config lists as enabled.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseDocument } from "yaml";
import { type Host, InstallError } from "../installer/host.ts";
import { type Machine, shellQuote } from "../installer/machine.ts";
import { LINK_FILE } from "../shared/layout.ts";
import { PLUGIN, withListing } from "./config.ts";

/** The folder of the profile in use. */
function profileOf(machine: Machine): string {
  const root = process.env.HERMES_HOME || join(machine.home, ".hermes");
  const active = machine.read(join(root, "active_profile"))?.trim();
  const isChosen = basename(dirname(root)) === "profiles" || !active || active === "default";
  return isChosen ? root : join(root, "profiles", active);
}

const folderOf = (machine: Machine) => join(profileOf(machine), "plugins", PLUGIN);
const configOf = (machine: Machine) => join(profileOf(machine), "config.yaml");
const isEnabled = (machine: Machine) => existsSync(join(folderOf(machine), LINK_FILE));

/** Whether this text of the config file enables the plugin. Throws if it cannot be parsed. */
function enables(file: string, config: string): boolean {
  // Like Hermes, this takes the last of two equal keys.
  const document = parseDocument(config.replace(/^\uFEFF/, ""), { version: "1.1", uniqueKeys: false });
  const line = document.errors[0]?.linePos?.[0].line;
  if (line !== undefined) {
    const message = `${file} cannot be parsed (line ${line}), so it was left as it is`;
    throw new InstallError(message, `correct line ${line} of that file`);
  }
  const { enabled, disabled } = document.toJS()?.plugins ?? {};
  const lists = (names: unknown) => Array.isArray(names) && names.includes(PLUGIN);
  return lists(enabled) && !lists(disabled);
}

function list(machine: Machine): void {
  const file = configOf(machine);
  const original = machine.read(file) ?? "";
  if (enables(file, original)) return;
  const listed = withListing(original, "enabled", true);
  const edited = listed && withListing(listed, "disabled", false);
  if (!edited || !enables(file, edited)) {
    throw new InstallError(
      `${file} lays out \`plugins\` in an unusual way, so it was left as it is`,
      `add ${PLUGIN} to the list plugins.enabled in that file, then run: tokenless install hermes`,
    );
  }
  machine.write(file, edited);
}

export const hermes: Host = {
  id: "hermes",
  name: "Hermes",
  command: "hermes",
  enablesOffline: true,
  minVersion: "0.19.0",

  abilities: () => ({
    compressed: "built-in and MCP results, failed commands too; repeated text; tool definitions",
    untouched: "skills, the user's answers, subagents' reports, and what a script in execute_code reads",
  }),

  isEnabled,

  enable(machine) {
    const folder = folderOf(machine);
    if (existsSync(folder) && !isEnabled(machine)) {
      const fix = `mv ${shellQuote(folder)} ${shellQuote(profileOf(machine))} && tokenless install hermes`;
      throw new InstallError(`${folder} is not ours and was left alone`, fix);
    }
    list(machine);
    machine.copyPlugin(folder);
  },

  disable(machine) {
    if (!isEnabled(machine)) return;
    machine.remove(folderOf(machine));
    // Hermes ignores a name that has no folder, so a config of an unknown layout can stay as it is.
    const unlisted = withListing(machine.read(configOf(machine)) ?? "", "enabled", false);
    if (unlisted !== undefined && existsSync(configOf(machine))) machine.write(configOf(machine), unlisted);
  },

  diagnose(machine) {
    const file = configOf(machine);
    if (!isEnabled(machine) || enables(file, machine.read(file) ?? "")) return [];
    return [{ message: `${file} does not enable the plugin`, fix: "tokenless install hermes" }];
  },
};
