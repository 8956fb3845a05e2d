// OpenClaw, for the installer. Its plugin commands record where a plugin came from, but they also
// rewrite the config without its comments. So they get a copy, and the real file is edited in place.

import { dirname, join } from "node:path";
import { type Host, InstallError, type Problem } from "../installer/host.ts";
import type { Machine } from "../installer/machine.ts";
import * as json5 from "./json5.ts";

const ID = "tokenless";
const ENTRY = ["plugins", "entries", ID];
const PATHS = ["plugins", "load", "paths"];
const ALLOW = ["plugins", "allow"];
const EMPTY = "{}\n";

interface Plugins {
  enabled?: boolean;
  allow?: string[];
  deny?: string[];
  load?: { paths?: string[] };
  entries?: Record<string, { enabled?: boolean; hooks?: { allowConversationAccess?: boolean } }>;
}

function stateDir(machine: Machine): string {
  const { OPENCLAW_STATE_DIR, OPENCLAW_HOME } = process.env;
  return OPENCLAW_STATE_DIR || join(OPENCLAW_HOME || machine.home, ".openclaw");
}

const configFile = (machine: Machine) => process.env.OPENCLAW_CONFIG_PATH || join(stateDir(machine), "openclaw.json");

function configText(machine: Machine): string {
  const text = machine.read(configFile(machine));
  return text?.trim() ? text : EMPTY;
}

function pluginsOf(machine: Machine): Plugins {
  try {
    return Object(json5.read(configText(machine))).plugins ?? {};
  } catch (error) {
    const { message, line } = Object(error);
    if (line === undefined) throw error;
    const cause = `${configFile(machine)} cannot be parsed (${message}), so it was left as it is`;
    throw new InstallError(cause, `correct line ${line} of that file`);
  }
}

const isLinked = (machine: Machine) => pluginsOf(machine).load?.paths?.includes(machine.pluginDir) === true;

function runOnCopy(machine: Machine, ...args: string[]): void {
  // Beside the real one, because it may include other files by relative paths.
  const copy = join(dirname(configFile(machine)), `openclaw.${ID}.json`);
  try {
    machine.write(copy, configText(machine), 0o600);
    machine.runWith({ OPENCLAW_CONFIG_PATH: copy, OPENCLAW_STATE_DIR: stateDir(machine) }, "plugins", ...args);
  } finally {
    for (const file of [copy, `${copy}.bak`, `${copy}.bak.1`]) machine.remove(file);
  }
}

function* diagnose(machine: Machine): Generator<Problem> {
  const { enabled, allow, deny, entries } = pluginsOf(machine);
  const file = configFile(machine);
  if (enabled === false) {
    yield { message: `"plugins.enabled" is false in ${file}`, fix: "openclaw config set plugins.enabled true" };
  }
  if (deny?.includes(ID)) yield { message: `"plugins.deny" in ${file} names it`, fix: `remove "${ID}" from that list` };
  const fix = "tokenless install openclaw";
  if (allow?.length && !allow.includes(ID)) yield { message: `"plugins.allow" in ${file} lacks it`, fix };
  if (!entries?.[ID]?.hooks?.allowConversationAccess) {
    yield { message: "the plugin may not read the conversation, so a restart makes it forget its markers", fix };
  }
}

export const openclaw: Host = {
  id: "openclaw",
  name: "OpenClaw",
  command: "openclaw",
  nextStep: "It takes effect when the gateway restarts: openclaw gateway restart",

  abilities: () => ({
    compressed: "exec, MCP and plugin results, failed commands too, also through Tool Search and Code Mode",
    untouched: "file reads, repeated text, tool definitions, and agents on the codex runtime",
  }),

  isEnabled: (machine) => isLinked(machine) && pluginsOf(machine).entries?.[ID]?.enabled === true,

  enable(machine) {
    let text = json5.include(configText(machine), PATHS, machine.pluginDir);
    text = json5.set(text, [...ENTRY, "enabled"], true);
    text = json5.set(text, [...ENTRY, "hooks", "allowConversationAccess"], true);
    // An empty list allows every plugin.
    if (pluginsOf(machine).allow?.length) text = json5.include(text, ALLOW, ID);
    if (!isLinked(machine))
      runOnCopy(machine, "install", machine.pluginDir, "--link", "--force", "--accept-capabilities");
    machine.write(configFile(machine), text, 0o600);
  },

  disable(machine) {
    if (!isLinked(machine)) return;
    let text = json5.remove(json5.remove(configText(machine), ENTRY), [...PATHS, machine.pluginDir]);
    if ((pluginsOf(machine).allow?.length ?? 0) > 1) text = json5.remove(text, [...ALLOW, ID]);
    if (machine.executable) runOnCopy(machine, "uninstall", ID, "--force");
    if (text === EMPTY) machine.remove(configFile(machine));
    else machine.write(configFile(machine), text);
  },

  diagnose: (machine) => [...diagnose(machine)],
};
