// Whether one of Codex's rules could apply to a command. The host judges only the rewritten form, so
// a command is rewritten only where no rule can apply to either. In doubt, one could.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { homeDir } from "../shared/layout.ts";

const STRING_OR_COMMENT = /"[^"\\\n]*"|'[^'\\\n]*'|#.*/g;
/** Rule files are programs. Without operators or methods, every word of a pattern stands in a string. */
const ONLY_CALLS = /^[\s\w(),=[\]]*$/;
/** Commands that the host may hold dangerous by itself. */
const FORCEFUL = /\b(rm|sudo|reset|clean)\b|\s(-\w*[fdD]|--force|--delete|\+)/;

export function codexHome(home: string): string {
  return process.env.CODEX_HOME || join(home, ".codex");
}

const wordsOf = (text: string) => text.match(/\w[\w.-]*/g) ?? [];

function ancestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestors(dirname(folder))];
}

function mayMatch(source: string, words: Set<string>): boolean {
  const strings = source.match(STRING_OR_COMMENT)?.filter((token) => !token.startsWith("#")) ?? [];
  const isPlain = ONLY_CALLS.test(source.replace(STRING_OR_COMMENT, ""));
  return !isPlain || strings.flatMap(wordsOf).some((word) => words.has(word));
}

export function rulesMayApply(command: string, cwd: string | undefined): boolean {
  const home = homeDir();
  if (!home || !cwd || FORCEFUL.test(command)) return true;
  // An organisation's rules come in forms that are not read here.
  const managed = [
    "/etc/codex/requirements.toml",
    "/Library/Managed Preferences",
    join(codexHome(home), "cloud-config-bundle-cache.json"),
  ];
  if (managed.some(existsSync)) return true;
  const words = new Set(wordsOf(command));
  return [codexHome(home), "/etc/codex", ...ancestors(cwd).map((folder) => join(folder, ".codex"))]
    .map((folder) => join(folder, "rules"))
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
    .some((file) => file.endsWith(".rules") && mayMatch(readFileSync(file, "utf8"), words));
}
