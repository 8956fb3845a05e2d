// Qoder's settings files, and whether their permission rules stand against a retrieval.

import { join } from "node:path";
import { parse } from "jsonc-parser";
import { homeDir } from "../shared/layout.ts";
import { opposeRetrieval } from "../shared/permissions.ts";

export function configDir(home: string): string {
  return process.env.QODER_CONFIG_DIR || join(home, ".qoder");
}

export function hasRuleAgainstRetrieval(cwd: string | undefined): boolean {
  const home = homeDir();
  const project = process.env.QODER_PROJECT_DIR ?? cwd;
  const files = [
    ...(home ? [join(configDir(home), "settings.json")] : []),
    ...(project ? ["settings.json", "settings.local.json"].map((name) => join(project, ".qoder", name)) : []),
  ];
  return opposeRetrieval(files, parse);
}
