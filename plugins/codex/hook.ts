// Codex's command hook. Replacing a shell result would drop its exit code, which the hook is not
// told, so commands get only a note. A script's calls cannot be replaced at all.

import { spawnSync } from "node:child_process";
import { userInfo } from "node:os";
import type { Block, Bridge } from "../shared/bridge.ts";
import { addNote, placeOf, runCommandHook, type ToolEvent } from "../shared/command-hook.ts";
import { rulesMayApply } from "./rules.ts";

interface McpResult {
  content: Block[];
  structuredContent?: unknown;
}

/** The host cuts a replacement at 2,500 tokens, which it takes to be four bytes each. */
const MAX_REPLACEMENT_BYTES = 9900;
/** Nothing is left out of a shorter result, so the login shell need not be asked. */
const MIN_FOR_RECOVERY = 2000;

/** Commands run in a login shell, whose profile may set another PATH than ours. */
function runsInShell(program: string): boolean {
  const { status, stdout } = spawnSync(userInfo().shell ?? "sh", ["-lc", `${program} --version`], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: 4000,
  });
  return status === 0 && stdout.includes(`${program} `);
}

/** What the host would show. Nothing if it has images, or numbers that reading the event has rounded. */
function textOf({ content, structuredContent }: McpResult): string | undefined {
  if (content.some(({ type }) => type !== "text")) return undefined;
  if (structuredContent == null) return content.map(({ text }) => text).join("\n");
  let isExact = true;
  const json = JSON.stringify(structuredContent, (_, value) => {
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) isExact = false;
    return value;
  });
  return isExact ? json : undefined;
}

async function replaceMcp(event: ToolEvent, bridge: Bridge): Promise<object | undefined> {
  const content = textOf(event.tool_response as McpResult);
  if (content === undefined) return undefined;
  const isDirect = !event.tool_use_id?.startsWith("exec-");
  const canRetrieve =
    isDirect &&
    content.length >= MIN_FOR_RECOVERY &&
    !rulesMayApply("tokenless", event.cwd) &&
    runsInShell("tokenless");
  const { view } = await bridge.postTool(placeOf(event), {
    tool_name: event.tool_name,
    arguments: event.tool_input,
    content,
    capabilities: {
      replace_output: isDirect,
      recovery: { kind: canRetrieve ? "shell" : "none" },
      max_output_chars: Math.floor((MAX_REPLACEMENT_BYTES * content.length) / (Buffer.byteLength(content) || 1)),
    },
  });
  // Despite its name, this replaces the result and lets the turn go on.
  return view && Buffer.byteLength(view) <= MAX_REPLACEMENT_BYTES ? { continue: false, stopReason: view } : undefined;
}

async function rewrite(event: ToolEvent, bridge: Bridge): Promise<object | undefined> {
  const { rtk_enabled } = bridge.runtime.client.settings();
  if (!rtk_enabled || rulesMayApply(`rtk ${event.tool_input.command}`, event.cwd)) return undefined;
  const result = await bridge.preTool(placeOf(event), {
    tool_name: event.tool_name,
    arguments: event.tool_input,
    command_field: "command",
    capabilities: { replace_arguments: true, block_and_suggest: false },
  });
  if (!result || !runsInShell("rtk")) return undefined;
  // The host takes a rewrite only with "allow", which grants nothing: the sandbox and its prompts still apply.
  const decision = { permissionDecision: "allow", updatedInput: result.arguments };
  return { hookSpecificOutput: { hookEventName: "PreToolUse", ...decision } };
}

runCommandHook<ToolEvent>("codex", async (event, bridge) => {
  const { hook_event_name: name, tool_name: tool, tool_response: response } = event;
  if (name === "PreToolUse" && tool === "Bash") return rewrite(event, bridge);
  if (name !== "PostToolUse") return undefined;
  if (tool === "Bash" && typeof response === "string") return addNote(event, bridge, response);
  return tool.startsWith("mcp__") ? replaceMcp(event, bridge) : undefined;
});
