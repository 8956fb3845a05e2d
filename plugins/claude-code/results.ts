// Claude Code's tool results in the protocol's terms, for the module and the command hook alike.

import { type Block, type Bridge, type Place, readSpill, type ToolResult } from "../shared/bridge.ts";
import { PREVIEW } from "./tools.ts";

export const HOST_ID = "claude-code";

/** Above these sizes the host saves a result to a file and shows only a preview. */
const BASH_LIMIT = 30_000;
const MCP_LIMIT = 50_000;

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

/** The whole output behind a preview: a file for Bash, the structured result for MCP. */
function wholeOutput(record: unknown): string | undefined {
  if (typeof record === "string") return record;
  if (Array.isArray(record)) {
    return record.every((block: Block) => block.type === "text")
      ? record.map(({ text }) => text).join("\n")
      : undefined;
  }
  const path = Object(record).persistedOutputPath;
  return typeof path === "string" ? readSpill(path) : undefined;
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
  const preview = call.record === undefined ? undefined : PREVIEW.exec(shown)?.[0];
  if (preview) {
    content = wholeOutput(call.record);
    after = shown.slice(preview.length);
    result.preview = preview;
    result.capabilities.max_output_chars = tool === "Bash" ? BASH_LIMIT : MCP_LIMIT;
  }
  if (content === undefined) return undefined;

  const { view, note } = await bridge.postTool(place, { ...result, content });
  if (view === undefined && note === undefined) return undefined;
  const text = view === undefined ? shown : before + view + after;
  return note === undefined ? text : `${text}\n\n${note}`;
}
