// Claude Code's settings files, and whether their permission rules stand against a retrieval. The
// command hook has to read them itself; the module asks the host.

import { join } from "node:path";
import { homeDir } from "../shared/layout.ts";
import { opposeRetrieval } from "../shared/permissions.ts";

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

export const MANAGED_SETTINGS = join(MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code", "managed-settings.json");

export function configDir(home: string): string {
  return process.env.CLAUDE_CONFIG_DIR || join(home, ".claude");
}

export function hasRuleAgainstRetrieval(cwd: string | undefined): boolean {
  const home = homeDir();
  const project = process.env.CLAUDE_PROJECT_DIR ?? cwd;
  const files = [
    MANAGED_SETTINGS,
    ...(home ? [join(configDir(home), "settings.json")] : []),
    ...(project ? ["settings.json", "settings.local.json"].map((name) => join(project, ".claude", name)) : []),
  ];
  return opposeRetrieval(files);
}
