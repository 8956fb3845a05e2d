// What the module asks of Claude Code's permission rules.

import type { Engine, Verdict } from "./engine.ts";

export interface ShellAccess {
  /** Whether the main conversation has the Bash tool. */
  isListed: boolean;
  /** Whether a retrieval would run without a prompt. */
  mayRetrieve: boolean;
}

const SAMPLE_RETRIEVAL = `tokenless retrieve ${"0".repeat(24)}`;

/** Whether the host would prompt only because nothing allows the call, and not because someone wants it to. */
export function asksForLackOfRule({ decision, rule, hook, plugin, setting }: Verdict): boolean {
  return decision === "ask" && !rule && !hook && !plugin && !setting;
}

/** Whether no rule, hook or option stands against a shell call. */
export async function isUnopposed($: Engine, input: object): Promise<boolean> {
  const verdict = await $.tool.check({ tool: "Bash", input });
  return verdict.decision === "allow" || asksForLackOfRule(verdict);
}

export async function checkShellAccess($: Engine): Promise<ShellAccess> {
  try {
    const [tools, mayRetrieve] = await Promise.all([$.tool.list(), isUnopposed($, { command: SAMPLE_RETRIEVAL })]);
    return { isListed: tools.some(({ name }) => name === "Bash"), mayRetrieve };
  } catch {
    return { isListed: false, mayRetrieve: false };
  }
}
