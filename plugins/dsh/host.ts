// DeepSeek Harness, for the installer: one row in the patch list that every profile loads. The host's
// own plugin command needs pnpm and serves one profile only.

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { isSeq, parseDocument } from "yaml";
import { type Host, InstallError } from "../installer/host.ts";
import type { Machine } from "../installer/machine.ts";

const ROW = String.raw`\{ insert: \[\{ id: tokenless, name: "[^"\n]*" \}\] \}`;
/** Our row as a line of a block list, or as an item of a list in brackets. */
const OURS = new RegExp(String.raw`(?<=^\uFEFF?) *- ${ROW}\r?\n?|${ROW}, `, "m");

const dshHome = (machine: Machine) => process.env.DSH_HOME?.trim() || join(machine.home, ".dsh");
const patchFile = (machine: Machine) => join(dshHome(machine), "cordis.patch.yml");
const loaderFile = (machine: Machine) => join(dshHome(machine), "tokenless.mjs");

function readPatches(machine: Machine) {
  const text = machine.read(patchFile(machine)) ?? "";
  // The parser counts a byte order mark as indentation.
  const bom = text.startsWith("\uFEFF") ? 1 : 0;
  const { contents: list, errors } = parseDocument(text.slice(bom));
  if (errors.length === 0 && (list === null || isSeq(list))) {
    return { text, start: bom + (list?.range[0] ?? 0), isInBrackets: list?.flow };
  }
  const cause = errors[0]?.message.split(":\n")[0] ?? "it is not a list";
  const message = `${patchFile(machine)} cannot be parsed (${cause}), so it was left as it is`;
  throw new InstallError(message, "correct that file");
}

export const dsh: Host = {
  id: "dsh",
  name: "DeepSeek Harness",
  command: "dsh",
  enablesOffline: true,

  abilities: () => ({
    compressed: "built-in and MCP results, failed commands too; repeated text; all tool definitions",
    untouched: "calls made from a run_code script",
  }),

  isEnabled: (machine) => OURS.test(readPatches(machine).text),

  enable(machine) {
    const { text, start, isInBrackets } = readPatches(machine);
    // The host does not start if a row's module is missing, and this one outlives the adapters folder.
    const plugin = JSON.stringify(pathToFileURL(join(machine.pluginDir, "index.js")).href);
    machine.write(
      loaderFile(machine),
      `export default { ...(await import(${plugin}).catch(() => ({ apply() {} }))) };\n`,
    );
    const row = `{ insert: [{ id: tokenless, name: "${pathToFileURL(loaderFile(machine)).href}" }] }`;
    // It goes first, so that a later row of the user's can switch it off.
    const indent = / *$/.exec(text.slice(0, start))?.[0] ?? "";
    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    const [at, added] = isInBrackets ? [start + 1, `${row}, `] : [start - indent.length, `${indent}- ${row}${newline}`];
    const renewed = text.replace(new RegExp(ROW), () => row);
    machine.write(patchFile(machine), OURS.test(text) ? renewed : text.slice(0, at) + added + text.slice(at));
  },

  disable(machine) {
    const { text } = readPatches(machine);
    const rest = text.replace(OURS, "");
    if (rest === text) return;
    // The host refuses to start on a file that holds no list.
    if (rest.trim() === "") machine.remove(patchFile(machine));
    else machine.write(patchFile(machine), parseDocument(rest).contents ? rest : `${rest.trimEnd()}\n[]\n`);
    machine.remove(loaderFile(machine));
  },
};
