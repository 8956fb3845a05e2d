// The OpenCode plugin. It loads the addon in the host's process. A hook that throws would put its
// exception in place of the result, so every one of them fails open.

import { type Block, Bridge, failOpen, readSpill, type ToolResult } from "../shared/bridge.ts";
import { keepRecent, type RetrieveArguments, RetrieveTool } from "../shared/retrieve-tool.ts";
import { History, type Message } from "./history.ts";

interface Agent {
  name: string;
  permission: { permission: string; pattern: string; action: string }[];
}

interface Context {
  client: { app: { agents(): Promise<{ data?: Agent[] }> } };
}

interface Call {
  tool: string;
  sessionID: string;
  callID: string;
  args: Record<string, unknown>;
}

/** Built-in and plugin tools have `output`; MCP tools have `content`. */
interface Output {
  output?: string;
  content?: Block[];
  metadata?: { exit?: number | null; truncated?: boolean; outputPath?: string };
}

/** Their results are instructions, the user's answers or another model's words. */
const UNTOUCHED_TOOLS = new Set(["task", "skill", "question", "todowrite", "todoread", "plan_exit"]);
const RETRIEVAL_CHARS = 48_000;
const STATS_COMMAND = {
  description: "Show what Tokenless has saved",
  template: "!`tokenless stats summary`\n\nShow the user this summary as it stands, in a code block, and add nothing.",
};

/** Whether an agent's rules hide the retrieve tool. The last rule that names it decides. */
function hidesRetrieveTool({ permission: rules }: Agent): boolean {
  const names = (glob: string) =>
    new RegExp(
      `^${glob
        .replace(/[^\w*?]/g, "\\$&")
        .replaceAll("*", ".*")
        .replaceAll("?", ".")}$`,
    ).test(RetrieveTool.toolName);
  return rules.findLast(({ permission }) => names(permission))?.action === "deny";
}

/** So many characters at the end of a preview are compared with the saved file. */
const TAIL_CHECK = 40;

class Adapter {
  /** The host cuts a result that is longer than this. */
  limits = { max_lines: 2000, max_bytes: 51_200 };
  readonly #bridge: Bridge;
  readonly #context: Context;
  readonly #retrieveTool: RetrieveTool;
  readonly #histories = new Map<string, History>();
  /** Retrieved text on its way from the tool to the hook, where it is safe from the host's line limit. */
  readonly #retrieved = new Map<string, string>();
  #agents: Promise<Agent[]> | undefined;

  constructor(bridge: Bridge, context: Context) {
    this.#bridge = bridge;
    this.#context = context;
    this.#retrieveTool = new RetrieveTool(bridge, RETRIEVAL_CHARS);
  }

  async beforeRequest(messages: Message[]): Promise<void> {
    const session = messages[0]?.info.sessionID;
    if (session === undefined) return;
    const known = this.#histories.get(session);
    const history = known ?? new History();
    keepRecent(this.#histories, session, history);
    // A resumed or forked session holds markers from before this process, and a prompt may quote one.
    for (const { state, text } of (known ? messages.slice(-1) : messages).flatMap(({ parts }) => parts)) {
      this.#retrieveTool.noteShown(session, state?.output ?? text ?? "");
    }
    if (!history.advance(messages) || !known) await this.#bridge.reset({ session_id: session });

    // A tool's error reaches no other hook. It is too late to change it, but a failed edit matters to memory.
    for (const { tool, callID, state } of messages.at(-1)?.parts ?? []) {
      if (tool === undefined || state?.error === undefined) continue;
      await this.#bridge.postTool(
        { session_id: session, tool_use_id: callID },
        {
          tool_name: tool,
          arguments: state.input,
          content: state.error,
          status: "error",
          capabilities: { replace_output: false, recovery: { kind: "none" }, tracks_context: true },
        },
      );
    }
  }

  async afterTool(call: Call, output: Output): Promise<void> {
    const { tool, sessionID: session, callID } = call;
    if (tool === RetrieveTool.toolName) {
      output.output = this.#retrieved.get(callID) ?? output.output;
      this.#retrieved.delete(callID);
    } else if (!UNTOUCHED_TOOLS.has(tool)) {
      await this.#shrink(call, output);
      this.#histories.get(session)?.delivered(callID, output.output?.length);
    }
    for (const text of [output.output, ...(output.content ?? []).map((block) => block.text)]) {
      if (text) this.#retrieveTool.noteShown(session, text);
    }
  }

  async retrieve(args: RetrieveArguments, { sessionID, callID }: Pick<Call, "sessionID" | "callID">): Promise<string> {
    const { text } = await this.#retrieveTool.run(sessionID, { session_id: sessionID, tool_use_id: callID }, args);
    this.#retrieved.set(callID, text);
    return text;
  }

  async describe(name: string, definition: { description: string; jsonSchema?: unknown }): Promise<void> {
    if (name === RetrieveTool.toolName) {
      // The host would otherwise mark every argument as required.
      definition.jsonSchema = RetrieveTool.parameters;
      return;
    }
    const { description, jsonSchema } = definition;
    const tool = { name, description, parameters: jsonSchema ?? { type: "object" } };
    const [smaller] = (await this.#bridge.beforeModel({}, [tool], RetrieveTool.recovery)) ?? [];
    if (!smaller) return;
    this.#retrieveTool.noteShownToAll(JSON.stringify(smaller));
    definition.description = smaller.description;
    if (jsonSchema) definition.jsonSchema = smaller.parameters;
  }

  async #canRetrieve(prompt: Message["info"] | undefined): Promise<boolean> {
    if (prompt?.tools?.[RetrieveTool.toolName] === false) return false;
    this.#agents ??= this.#context.client.app.agents().then(({ data }) => data ?? []);
    const agent = (await this.#agents).find(({ name }) => name === prompt?.agent);
    return !agent || !hidesRetrieveTool(agent);
  }

  async #shrink({ tool, sessionID, callID, args }: Call, output: Output): Promise<void> {
    const history = this.#histories.get(sessionID);
    const place = { session_id: sessionID, tool_use_id: callID };
    const canRetrieve = await this.#canRetrieve(history?.prompt).catch(() => true);
    const result: Omit<ToolResult, "content"> = {
      tool_name: tool,
      arguments: args,
      batch: history && String(history.step),
      capabilities: {
        recovery: canRetrieve ? RetrieveTool.recovery : { kind: "none" },
        tracks_context: history !== undefined,
      },
    };

    if (output.output === undefined) {
      // MCP results are cut after this hook, the others before it.
      const [only, ...others] = output.content ?? [];
      result.capabilities.max_output_chars = this.limits.max_bytes;
      if (only?.text && others.length === 0) result.preview = this.#cut(only.text);
      const blocks = await this.#bridge.postToolBlocks(place, output.content ?? [], result);
      if (blocks) output.content?.splice(0, blocks.length, ...blocks);
      return;
    }

    const { exit, outputPath } = output.metadata ?? {};
    if (tool === "bash") {
      result.command = String(args.command);
      result.exit_code = exit ?? undefined;
      result.status = exit === null ? "interrupted" : exit ? "error" : "success";
    }
    // The saved file lacks the host's remark on a command that it stopped.
    const saved = outputPath && exit !== null ? readSpill(outputPath) : undefined;
    // The shell's preview is the output's end. A file that lacks it is not whole, and would hide the verdict.
    const whole = tool !== "bash" || saved?.endsWith(output.output.slice(-TAIL_CHECK)) ? saved : undefined;
    if (whole !== undefined) {
      result.preview = output.output;
      result.capabilities.max_output_chars = this.limits.max_bytes;
    }
    const { view, note } = await this.#bridge.postTool(place, { ...result, content: whole ?? output.output });
    output.output = (view ?? output.output) + (note === undefined ? "" : `\n\n${note}`);
  }

  /** The start that the host would keep of a text that is over its limits. */
  #cut(text: string): string | undefined {
    const { max_lines, max_bytes } = this.limits;
    const start = text.slice(0, max_bytes).split("\n", max_lines).join("\n");
    return start.length < text.length ? start : undefined;
  }
}

async function server(context: Context): Promise<object> {
  const bridge = Bridge.open("opencode");
  if (!bridge) return {};
  const adapter = new Adapter(bridge, context);
  return {
    config: failOpen((config: { tool_output?: object; command?: object }) => {
      Object.assign(adapter.limits, config.tool_output);
      config.command = { "tokenless-stats": STATS_COMMAND, ...config.command };
    }),
    "experimental.chat.messages.transform": failOpen((_: object, { messages }: { messages: Message[] }) =>
      adapter.beforeRequest(messages),
    ),
    "tool.execute.after": failOpen((call: Call, output: Output) => adapter.afterTool(call, output)),
    "tool.definition": failOpen(({ toolID }: { toolID: string }, definition: { description: string }) =>
      adapter.describe(toolID, definition),
    ),
    tool: {
      [RetrieveTool.toolName]: {
        description: RetrieveTool.description,
        args: RetrieveTool.parameters.properties,
        execute: (args: RetrieveArguments, call: Call) => adapter.retrieve(args, call),
      },
    },
  };
}

export default { id: "tokenless", server };
