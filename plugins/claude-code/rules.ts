// Claude Code's settings files, and whether their permission rules stand against a retrieval. The
// command hook has to read them itself; the module asks the host.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { homeDir } from "../shared/layout.ts";

const RETRIEVAL = "tokenless retrieve ";

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

export const MANAGED_SETTINGS = join(MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code", "managed-settings.json");

export function configDir(home: string): string {
  return process.env.CLAUDE_CONFIG_DIR || join(home, ".claude");
}

/** Whether a rule such as `Bash` or `Bash(tokenless:*)` could match some retrieval. In doubt, it could. */
function couldMatch(rule: string): boolean {
  if (rule === "Bash" || rule === "*") return true;
  const pattern = /^Bash\((.*)\)$/s.exec(rule)?.[1];
  if (pattern === undefined) return false;
  const [start = "", ...rest] = pattern.replace(/:\*$/, "*").split("*");
  if (start !== "") return RETRIEVAL.startsWith(start) || start.startsWith(RETRIEVAL);
  return rest.every((part) => RETRIEVAL.includes(part.trim()) || /--(lines|grep|path)/.test(part));
}

export function hasRuleAgainstRetrieval(cwd: string | undefined): boolean {
  const home = homeDir();
  const project = process.env.CLAUDE_PROJECT_DIR ?? cwd;
  const files = [
    MANAGED_SETTINGS,
    ...(home ? [join(configDir(home), "settings.json")] : []),
    ...(project ? ["settings.json", "settings.local.json"].map((name) => join(project, ".claude", name)) : []),
  ];
  return files.filter(existsSync).some((file) => {
    try {
      const { ask = [], deny = [] } = JSON.parse(readFileSync(file, "utf8").trim() || "{}").permissions ?? {};
      return [...ask, ...deny].some(couldMatch);
    } catch {
      // A file that cannot be read may hold any rule.
      return true;
    }
  });
}
