// Qoder's command hook. A string that it gives back is the model's text as it stands, so whatever
// the host would have said around a result has to be said here. It hears of no rewind, so context
// memory stays off.

import { type Block, type Bridge, readSpill, type ToolResult } from "../shared/bridge.ts";
import { addNote, placeOf, runCommandHook, type ToolEvent } from "../shared/command-hook.ts";
import { hasRuleAgainstRetrieval } from "./rules.ts";

interface BashResponse {
  kind: string;
  stdout: string;
  stderr?: string;
  exitCode?: number;
  interrupted?: boolean;
  isImage?: boolean;
  returnCodeInterpretation?: string;
  staleReadFileStateHint?: string;
  persistedOutput?: { path: string; truncated?: boolean; preview?: string; tailPreview?: string };
}

interface SearchResponse {
  mode?: string;
  content?: string;
  filenames: string[];
  truncated?: boolean;
  appliedLimit?: number;
}

/** Above these sizes the host saves a result to a file and shows only a preview. */
const BASH_LIMIT = 30_000;
const MCP_LIMIT = 50_000;
const EXIT_LINE = /^Exit code (\d+)\n?/;

/** The text to compress, and the host's remarks that follow it. */
type Reading = Pick<ToolResult, "content" | "preview" | "exit_code"> & { remarks?: (string | undefined)[] };

function readBash(bash: BashResponse): Reading | undefined {
  if (bash.kind !== "completed" || bash.interrupted || bash.isImage) return undefined;
  const remarks = [bash.stderr, bash.returnCodeInterpretation, bash.staleReadFileStateHint];
  const reading = { content: bash.stdout, exit_code: bash.exitCode, remarks };
  if (!bash.persistedOutput) return reading;
  const { path, truncated, preview, tailPreview } = bash.persistedOutput;
  const content = truncated ? undefined : readSpill(path);
  return content === undefined ? undefined : { ...reading, content, preview: [path, preview, tailPreview].join("\n") };
}

function read({ tool_name: tool, tool_response: response }: ToolEvent): Reading | undefined {
  if (tool === "Bash") return readBash(response as BashResponse);
  if (tool.startsWith("mcp__")) return typeof response === "string" ? { content: response } : undefined;
  const { mode, content, filenames, truncated, appliedLimit } = response as SearchResponse;
  const remarks = truncated || appliedLimit ? ["[The host limited these results; there may be more.]"] : [];
  if (tool === "Grep" && mode === "content" && content) return { content, remarks };
  return tool === "Glob" ? { content: filenames.join("\n"), remarks } : undefined;
}

async function replacement(event: ToolEvent, bridge: Bridge): Promise<string | Block[] | undefined> {
  const { tool_name, tool_input, tool_response } = event;
  // A subagent may lack the shell, which only a shell call of its own rules out.
  const canRetrieve = (tool_name === "Bash" || event.agent_id === undefined) && !hasRuleAgainstRetrieval(event.cwd);
  const recovery = canRetrieve ? bridge.shellRecovery() : ({ kind: "none" } as const);
  const capabilities = { recovery, max_output_chars: tool_name === "Bash" ? BASH_LIMIT : MCP_LIMIT };
  const result = { tool_name, arguments: tool_input, capabilities };
  if (tool_name.startsWith("mcp__") && Array.isArray(tool_response)) {
    return bridge.postToolBlocks(placeOf(event), tool_response, result);
  }
  const reading = read(event);
  if (!reading) return undefined;
  const { remarks = [], ...text } = reading;
  const { view } = await bridge.postTool(placeOf(event), { ...result, ...text });
  return view && [view, ...remarks].filter(Boolean).join("\n");
}

runCommandHook<ToolEvent>("qoder", async (event, bridge) => {
  const hookEventName = event.hook_event_name;
  if (hookEventName === "PostToolUse") {
    const updatedToolOutput = await replacement(event, bridge);
    return updatedToolOutput ? { hookSpecificOutput: { hookEventName, updatedToolOutput } } : undefined;
  }
  if (event.tool_name !== "Bash") return undefined;
  if (hookEventName === "PostToolUseFailure") {
    const [exitLine, code] = EXIT_LINE.exec(event.error ?? "") ?? [];
    return exitLine ? addNote(event, bridge, event.error?.slice(exitLine.length) ?? "", Number(code)) : undefined;
  }
  const { command, dangerouslyDisableSandbox } = event.tool_input;
  const isHarmless = hookEventName === "PreToolUse" && !dangerouslyDisableSandbox && bridge.isPlainRetrieval(command);
  if (!isHarmless || hasRuleAgainstRetrieval(event.cwd)) return undefined;
  return { hookSpecificOutput: { hookEventName, permissionDecision: "allow" } };
});
