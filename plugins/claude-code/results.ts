// Claude Code's tool results in the protocol's terms, for the module and the command hook alike.

import { resolve, sep } from "node:path";
import { type Block, type Bridge, type Place, readSpill, type ToolResult } from "../shared/bridge.ts";
import { PREVIEW } from "./tools.ts";

export const HOST_ID = "claude-code";

/** Above this size the host saves a tool's result to a file and shows only a preview. */
export const sizeLimit = (tool: string): number => ({ Bash: 30_000, Grep: 20_000 })[tool] ?? 50_000;

/** What the host shows in place of an MCP result that is too large even for a preview. */
const OVERFLOW_NOTICE = /^Error: result \(.*\) exceeds maximum allowed tokens\. Output has been saved to (.+)\.$/m;
const EXIT_LINE = /^Exit code (\d+)\n/;

/** A finished call, as the module's `session.append` sees it. */
export interface Finished {
  place: Place;
  tool: string;
  input: Record<string, unknown>;
  /** What the host is about to show the model. */
  shown: string | Block[];
  /** The tool's structured result, when `shown` is a preview. */
  record?: unknown;
  isError: boolean;
  isRewritten?: boolean;
  /** The result goes to the model as it is, whatever the answer. */
  isFinal?: boolean;
  canRetrieve: boolean;
  /** The model turn that made the call. Only a caller that reports every reset may give one. */
  batch?: string;
}

/** The whole output behind a preview: a file for Bash, the structured result for the others. */
function wholeOutput(record: unknown): string | undefined {
  if (typeof record === "string") return record;
  if (Array.isArray(record)) {
    const isText = record.every((block: Block) => block.type === "text");
    return isText ? record.map(({ text }) => text).join("\n") : undefined;
  }
  const { persistedOutputPath: path, content } = Object(record);
  if (typeof path === "string") return readSpill(path);
  return typeof content === "string" ? content : undefined;
}

/** The part of what the host shows that stands for a larger output, and that output if it can be had. */
function spillOf({ tool, place, record }: Finished, shown: string): { preview: string; whole?: string } | undefined {
  const preview = record === undefined ? undefined : PREVIEW.exec(shown)?.[0];
  if (preview) return { preview, whole: wholeOutput(record) };
  const path = tool.startsWith("mcp__") ? OVERFLOW_NOTICE.exec(shown)?.[1] : undefined;
  if (!path) return undefined;
  // A server could write such a notice itself, so only this session's saved MCP results are read.
  const [session, folder, name] = resolve(path).split(sep).slice(-3);
  const isSaved = session === place.session_id && folder === "tool-results" && name?.startsWith("mcp-");
  return isSaved ? { preview: shown, whole: readSpill(path) } : undefined;
}

/** What to show in place of `call.shown`, in the same form, if anything. */
export async function shrink(bridge: Bridge, call: Finished): Promise<string | Block[] | undefined> {
  const { place, tool, input, shown } = call;
  const result: Omit<ToolResult, "content"> = {
    tool_name: tool,
    arguments: input,
    status: call.isError ? "error" : "success",
    output_optimization: call.isRewritten ? "rtk" : "none",
    batch: call.batch,
    capabilities: {
      replace_output: !call.isFinal,
      recovery: call.canRetrieve ? bridge.shellRecovery() : { kind: "none" },
      tracks_context: call.batch !== undefined,
    },
  };
  if (typeof shown !== "string") return bridge.postToolBlocks(place, shown, result);

  // The host's own words around the output stay as they are.
  let before = "";
  let after = "";
  let content: string | undefined = shown;
  if (tool === "Bash") {
    result.command = String(input.command);
    const [exitLine, code] = (call.isError && EXIT_LINE.exec(shown)) || [];
    if (exitLine) {
      before = exitLine;
      content = shown.slice(exitLine.length);
      result.exit_code = Number(code);
    } else if (call.isError) {
      result.status = "denied";
    }
  }
  const spill = spillOf(call, shown);
  if (spill) {
    content = spill.whole;
    after = shown.slice(spill.preview.length);
    result.preview = spill.preview;
    result.capabilities.max_output_chars = sizeLimit(tool);
  }
  if (content === undefined) return undefined;

  const { view, note } = await bridge.postTool(place, { content, ...result });
  if (view === undefined && note === undefined) return undefined;
  const text = view === undefined ? shown : before + view + after;
  return note === undefined ? text : `${text}\n\n${note}`;
}
