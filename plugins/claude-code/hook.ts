// Claude Code's command hook, for releases and organisations without hooks modules. It can replace
// only successful results, and only in each tool's own shape. It hears of no rewind, so context
// memory stays off.

import type { Block, Bridge } from "../shared/bridge.ts";
import { runCommandHook } from "../shared/command-hook.ts";
import { HOST_ID, shrink, sizeLimit } from "./results.ts";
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

const sizeOf = (output: string | Block[]) =>
  typeof output === "string" ? output.length : output.reduce((size, block) => size + (block.text?.length ?? 0), 0);

/** @param spilled the structured result, if the host has already saved the output to a file */
async function shrinkOutput(event: HookEvent, bridge: Bridge, output: string | Block[], spilled?: BashResponse) {
  const tool = event.tool_name;
  const record = spilled ?? (sizeOf(output) > sizeLimit(tool) ? output : undefined);
  // The host renders its preview after this hook. This one is close to it in size, which is all that counts.
  const start = (typeof output === "string" ? output : (output[0]?.text ?? "")).slice(0, PREVIEW_CHARS);
  const preview = `<persisted-output>\n${start}\n</persisted-output>`;
  // A subagent may lack the shell, which only a shell call of its own rules out.
  const hasShell = tool === "Bash" || event.agent_id === undefined;
  const view = await shrink(bridge, {
    place: { session_id: event.session_id, context_id: event.agent_id, tool_use_id: event.tool_use_id },
    tool,
    input: event.tool_input,
    shown: record ? preview : output,
    record,
    isError: false,
    canRetrieve: hasShell && !hasRuleAgainstRetrieval(event.cwd),
  });
  // A note alone comes back behind the stand-in preview, which the model must not see.
  return typeof view === "string" && view.startsWith(preview) ? undefined : view;
}

async function replacement(event: HookEvent, bridge: Bridge): Promise<unknown> {
  const { tool_name: tool, tool_response: response } = event;
  const shrinkText = (output: string | Block[], spilled?: BashResponse) => shrinkOutput(event, bridge, output, spilled);

  if (tool === "Bash") {
    const { persistedOutputPath: path, persistedOutputSize: _, ...bash } = response as BashResponse;
    if (bash.interrupted || bash.isImage) return undefined;
    const stdout = await shrinkText(bash.stdout, path ? (response as BashResponse) : undefined);
    // Without the path the host shows the text whole instead of wrapping it as a preview.
    return stdout ? { ...bash, stdout } : undefined;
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
