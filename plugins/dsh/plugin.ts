// The DeepSeek Harness plugin, a Cordis module in the host's process. A listener that throws turns
// the result into an error, so our part of each one fails open.

import { type Block, Bridge, failOpen, readSpill, type ToolResult } from "../shared/bridge.ts";
import { type RetrieveArguments, RetrieveTool } from "../shared/retrieve-tool.ts";

interface Context {
  on(event: string, listener: (...args: never[]) => unknown): void;
  tools: { register(definition: object): void };
}

interface Execution {
  name: string;
  callId: string;
  arguments: unknown;
  agent?: { id: string };
  /** Set for a call that a script made. Its result goes to the script and not to the model. */
  parent?: unknown;
}

interface Stream {
  text: string;
  spillPath?: string;
}

interface Result {
  isError: boolean;
  content: Block[];
  value?: { exitCode?: number | null; timedOut?: boolean; stdout?: Stream; stderr?: Stream };
}

interface Decision {
  kind: string;
  content?: Block[];
}

interface Tool {
  name: string;
}

interface Request {
  sessionId?: string;
  /** Set for the host's own errands. */
  purpose?: string;
  tools?: Tool[];
  messages: { content: (Block & { toolCallId?: string; content?: Block[] })[] }[];
}

interface Conversation {
  step: number;
  canRetrieve: boolean;
  /** The length of each result that memory knows of. */
  delivered: Map<string, number>;
}

/** Their results are instructions, the user's answers or another model's words. */
const UNTOUCHED_TOOLS = /^(skill|subagent|ask_user|todo|workflow|ralph|run_code|exit_plan|[a-z]+_goal$)/;
/** The host's remarks after a command's output. */
const REMARKS = /(?:\n\[(?:exit code|killed by|timed out|sandbox)[^\n]*\]){1,5}$/;
/** The host shows only a preview of a longer result, `read`'s excepted. */
const LIMIT = 50_000;

const hasRetrieveTool = (tools: Tool[]) => tools.some(({ name }) => name === RetrieveTool.toolName);
const textOf = (blocks: Block[] = []) => blocks.map(({ text }) => text ?? "").join("");

/** A command's output with the start of each stream put back from the file that it was saved to. */
function unspilled(text: string, streams: (Stream | undefined)[]): string {
  return streams.reduce((result, stream) => {
    const whole = stream?.spillPath && readSpill(stream.spillPath);
    const cut = `${stream?.text}\n[output truncated; full output: ${stream?.spillPath}]`;
    return whole ? result.replace(cut, () => whole) : result;
  }, text);
}

class Adapter {
  readonly retrieveTool: RetrieveTool;
  readonly #bridge: Bridge;
  readonly #conversations = new Map<string, Conversation>();

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
    // The limit is in bytes, and a character may take three.
    this.retrieveTool = new RetrieveTool(bridge, Math.floor(LIMIT / 3));
  }

  /** Compaction, pruning and other plugins all show here, as a result that is gone or changed. */
  async beforeRequest({ sessionId, purpose, tools = [], messages }: Request): Promise<void> {
    if (sessionId === undefined || purpose) return;
    const blocks = messages.flatMap(({ content }) => content);
    let conversation = this.#conversations.get(sessionId);
    if (!conversation) {
      conversation = { step: 0, canRetrieve: false, delivered: new Map() };
      this.#conversations.set(sessionId, conversation);
      // A resumed or forked session holds markers from before.
      for (const block of blocks) this.retrieveTool.noteShown(sessionId, block.text ?? textOf(block.content));
    }
    conversation.step += 1;
    conversation.canRetrieve = hasRetrieveTool(tools);
    const held = new Map(blocks.map(({ toolCallId, content }) => [toolCallId, textOf(content).length]));
    if ([...conversation.delivered].every(([id, length]) => held.get(id) === length)) return;
    conversation.delivered.clear();
    await this.#bridge.reset({ session_id: sessionId });
  }

  async describe(tools: Tool[]): Promise<Tool[] | undefined> {
    const recovery = hasRetrieveTool(tools) ? RetrieveTool.recovery : ({ kind: "none" } as const);
    const smaller = (await this.#bridge.beforeModel({}, tools, recovery))?.slice(0, tools.length);
    if (smaller) this.retrieveTool.noteShownToAll(JSON.stringify(smaller));
    return smaller;
  }

  async afterTool(exec: Execution, result: Result, decision: Decision): Promise<Block[] | undefined> {
    const { name, callId, agent } = exec;
    if (!agent || exec.parent !== undefined || name === RetrieveTool.toolName || UNTOUCHED_TOOLS.test(name)) return;
    const conversation = this.#conversations.get(agent.id);
    const original = decision.content ?? result.content;
    const content = await this.#shrink(exec, { ...result, content: original }, conversation);
    const shown = textOf(content ?? original);
    // Should the host refuse or spill the result after all, the next request shows it.
    conversation?.delivered.set(callId, shown.length);
    this.retrieveTool.noteShown(agent.id, shown);
    return content;
  }

  async #shrink(exec: Execution, { content, isError, value }: Result, conversation: Conversation | undefined) {
    const place = { session_id: exec.agent?.id, tool_use_id: exec.callId };
    const limit = exec.name === "read" ? undefined : LIMIT;
    const result: Omit<ToolResult, "content"> = {
      tool_name: exec.name,
      arguments: exec.arguments,
      status: isError ? "error" : "success",
      batch: conversation && String(conversation.step),
      capabilities: {
        recovery: conversation?.canRetrieve ? RetrieveTool.recovery : { kind: "none" },
        tracks_context: conversation !== undefined,
        max_output_chars: limit,
      },
    };
    const text = content.length === 1 ? content[0]?.text : undefined;
    if (text === undefined) return this.#bridge.postToolBlocks(place, content, result);

    const remarks = (value?.stdout && REMARKS.exec(text)?.[0]) || "";
    const shown = text.slice(0, text.length - remarks.length);
    const output = unspilled(shown, [value?.stdout, value?.stderr]);
    if (value?.stdout) {
      result.content_origin = "command_output";
      result.exit_code = value.exitCode ?? undefined;
      result.status = value.exitCode === null || value.timedOut ? "interrupted" : value.exitCode ? "error" : "success";
    }
    if (limit && output.length > limit) result.preview = text.slice(0, limit);
    const { view = shown, note } = await this.#bridge.postTool(place, { ...result, content: output });
    // The host's display looks for the exit code at the very end.
    const replaced = (note === undefined ? view : `${view}\n${note}`) + remarks;
    return replaced === text ? undefined : [{ type: "text", text: replaced }];
  }
}

export const name = "tokenless";
export const inject = ["tools"];

export function apply(context: Context): void {
  const bridge = Bridge.open("dsh");
  if (!bridge) return;
  const adapter = new Adapter(bridge);

  context.on("llm/stream", (request: Request, next: () => unknown) => {
    void failOpen(() => adapter.beforeRequest(request))();
    return next();
  });
  context.on("tools/post-execute", async (exec: Execution, result: Result, next: () => Promise<Decision>) => {
    const decision = await next();
    if (decision.kind !== "accept" || "value" in decision) return decision;
    const content = await failOpen(() => adapter.afterTool(exec, result, decision))();
    return content ? { ...decision, content } : decision;
  });
  context.on("system-prompt/assemble", async (_: never, __: never, next: () => Promise<{ tools: Tool[] }>) => {
    const assembly = await next();
    const tools = await failOpen(() => adapter.describe(assembly.tools))();
    return tools ? { ...assembly, tools } : assembly;
  });
  context.tools.register({
    name: RetrieveTool.toolName,
    description: RetrieveTool.description,
    parameters: RetrieveTool.parameters,
    output: { schema: { type: "string" }, render: (_: unknown, text: string) => [{ type: "text", text }] },
    async execute(args: RetrieveArguments, { agent, callId }: Execution) {
      const place = { session_id: agent?.id, tool_use_id: callId };
      const { text, isError } = await adapter.retrieveTool.run(agent?.id ?? "", place, args);
      if (isError) throw new Error(text);
      return text;
    },
  });
}
