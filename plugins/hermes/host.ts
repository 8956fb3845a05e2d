// Hermes, for the installer: it loads the folders in its `plugins` that its config lists as enabled.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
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

/** Whether Hermes itself reads its config as enabling the plugin. */
function isListed(machine: Machine): boolean {
  const { enabled, disabled } = JSON.parse(machine.query("config", "get", "plugins", "--json") ?? "null") ?? {};
  return enabled?.includes(PLUGIN) && !disabled?.includes(PLUGIN);
}

function list(machine: Machine): void {
  const file = configOf(machine);
  const original = machine.read(file) ?? "";
  const listed = withListing(original, "enabled", true);
  const edited = listed && withListing(listed, "disabled", false);
  if (edited) machine.write(file, edited);
  const isDryRun = edited && machine.read(file) !== edited;
  if (isDryRun || isListed(machine)) return;
  if (edited) machine.write(file, original);
  throw new InstallError(
    `${file} cannot be parsed, or lays out \`plugins\` in an unusual way, so it was left as it is`,
    `make that file valid YAML with ${PLUGIN} in the list plugins.enabled, then run: tokenless install hermes`,
  );
}

export const hermes: Host = {
  id: "hermes",
  name: "Hermes",
  command: "hermes",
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
    if (!machine.executable || isListed(machine)) return [];
    return [{ message: `${configOf(machine)} does not enable the plugin`, fix: "tokenless install hermes" }];
  },
};
