// Claude Code's command hook, for releases and organisations without hooks modules. It can replace
// only successful results, and only in each tool's own shape. It hears of no rewind, so context
// memory stays off.

import type { Block, Bridge } from "../shared/bridge.ts";
import { runCommandHook } from "../shared/command-hook.ts";
import { HOST_ID, shrink } from "./results.ts";
import { hasRuleAgainstRetrieval } from "./rules.ts";

interface HookEvent {
  hook_event_name: string;
  session_id?: string;
  agent_id?: string;
  cwd?: string;
  permission_mode?: string;
  tool_use_id?: string;
  tool_name: string;
  tool_input: Record<string, unknown>;
  tool_response: unknown;
}

interface BashResponse {
  stdout: string;
  interrupted?: boolean;
  isImage?: boolean;
  persistedOutputPath?: string;
  persistedOutputSize?: number;
}

const PREVIEW_CHARS = 2000;

async function replacement(event: HookEvent, bridge: Bridge): Promise<unknown> {
  const { tool_name: tool, tool_response: response } = event;
  // A subagent may lack the shell, which only a shell call of its own rules out.
  const hasShell = tool === "Bash" || event.agent_id === undefined;
  const shrinkText = (shown: string | Block[], record?: BashResponse) =>
    shrink(bridge, {
      place: { session_id: event.session_id, context_id: event.agent_id, tool_use_id: event.tool_use_id },
      tool,
      input: event.tool_input,
      shown,
      record,
      isError: false,
      canRetrieve: hasShell && !hasRuleAgainstRetrieval(event.cwd),
    });

  if (tool === "Bash") {
    const { persistedOutputPath: path, persistedOutputSize: _, ...bash } = response as BashResponse;
    if (bash.interrupted || bash.isImage) return undefined;
    // The host renders its preview after this hook. This is close to it in size, which is all that counts.
    const preview = `<persisted-output>\nFull output saved to: ${path}\n${bash.stdout.slice(0, PREVIEW_CHARS)}\n</persisted-output>`;
    const stdout = await (path ? shrinkText(preview, response as BashResponse) : shrinkText(bash.stdout));
    if (!stdout || (path && String(stdout).startsWith(preview))) return undefined;
    // Without the path the host shows the text whole instead of wrapping it as a preview.
    return { ...bash, stdout };
  }
  if (tool === "Grep") {
    const grep = response as { mode?: string; content?: string };
    const content = grep.mode === "content" && grep.content && (await shrinkText(grep.content));
    return content ? { ...grep, content } : undefined;
  }
  if (tool === "Glob") {
    const glob = response as { filenames: string[] };
    const listing = await shrinkText(glob.filenames.join("\n"));
    // The host shows the names one to a line.
    return listing ? { ...glob, filenames: String(listing).split("\n") } : undefined;
  }
  const isMcp = tool.startsWith("mcp__") && (typeof response === "string" || Array.isArray(response));
  return isMcp ? shrinkText(response) : undefined;
}

function mayApprove(event: HookEvent, bridge: Bridge): boolean {
  const { command, dangerouslyDisableSandbox } = event.tool_input;
  return (
    event.tool_name === "Bash" &&
    !dangerouslyDisableSandbox &&
    bridge.isPlainRetrieval(command) &&
    !hasRuleAgainstRetrieval(event.cwd)
  );
}

runCommandHook<HookEvent>(HOST_ID, async (event, bridge) => {
  const hookEventName = event.hook_event_name;
  if (hookEventName === "PreToolUse" && mayApprove(event, bridge)) {
    return { hookSpecificOutput: { hookEventName, permissionDecision: "allow" } };
  }
  const updatedToolOutput = hookEventName === "PostToolUse" ? await replacement(event, bridge) : undefined;
  return updatedToolOutput ? { hookSpecificOutput: { hookEventName, updatedToolOutput } } : undefined;
});
