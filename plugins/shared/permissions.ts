// Permission rules in the form `Bash(…)`, for command hooks, which have to read a host's settings themselves.

import { existsSync, readFileSync } from "node:fs";

const RETRIEVAL = "tokenless retrieve ";

/** Whether a rule such as `Bash` or `Bash(tokenless:*)` could match some retrieval. In doubt, it could. */
function couldMatch(rule: string): boolean {
  if (rule === "Bash" || rule === "*") return true;
  const pattern = /^Bash\((.*)\)$/s.exec(rule)?.[1];
  if (pattern === undefined) return false;
  const [start = "", ...rest] = pattern.replace(/:\*$/, "*").split("*");
  if (start !== "") return RETRIEVAL.startsWith(start) || start.startsWith(RETRIEVAL);
  return rest.every((part) => RETRIEVAL.includes(part.trim()) || /--(lines|grep|path)/.test(part));
}

/** Whether an ask or deny rule in one of these settings files stands against a retrieval. */
export function opposeRetrieval(files: string[], parse: (text: string) => unknown = JSON.parse): boolean {
  return files.filter(existsSync).some((file) => {
    try {
      const { ask = [], deny = [] } = Object(parse(readFileSync(file, "utf8").trim() || "{}")).permissions ?? {};
      return [...ask, ...deny].some(couldMatch);
    } catch {
      // A file that cannot be read may hold any rule.
      return true;
    }
  });
}
