// The OpenClaw plugin: a tool-result middleware and the retrieve tool, in the host's process. The
// host replaces a result with an error if the middleware throws, so every callback fails open.
//
// Context memory stays off: old results are pruned with no event, some of them at the model's provider.

import { type Block, Bridge, failOpen } from "../shared/bridge.ts";
import { type RetrieveArguments, RetrieveTool } from "../shared/retrieve-tool.ts";
import { type Call, type Result, Shrinker } from "./results.ts";
import { ENVELOPE_MARK, wrapUntrusted } from "./untrusted.ts";

interface Context {
  sessionId?: string;
}

interface Api {
  config?: Record<string, unknown>;
  on(name: string, handler: (event: never, context: Context) => unknown): void;
  registerTool(factory: (context: Context) => object, options: { name: string }): void;
  registerAgentToolResultMiddleware(handler: (event: never, context: Context) => unknown, options: object): void;
}

interface ResultEvent {
  toolCallId: string;
  toolName: string;
  args: Record<string, unknown>;
  isError?: boolean;
  result: Result;
}

/** What is known of a conversation's current model request. */
interface Turn {
  /** The host cuts a longer result. */
  limit: number;
  canRetrieve?: boolean;
  /** The calls that scripts of Code Mode have made. */
  nested: Call[];
}

const SMALLEST_LIMIT = 16_000;
const MAX_CONVERSATIONS = 1000;

/** The host's limit for a result, by the model's context window. */
function limitFor(tokens: number): number {
  return Math.min(tokens >= 200_000 ? 64_000 : tokens >= 100_000 ? 32_000 : SMALLEST_LIMIT, Math.floor(tokens * 1.2));
}

class Adapter {
  readonly #bridge: Bridge;
  readonly #retrieveTool: RetrieveTool;
  readonly #turns = new Map<string, Turn>();
  /** The hashes of originals that came from the network. */
  readonly #untrusted = new Set<string>();

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
    // Leaves room for an envelope around a page.
    this.#retrieveTool = new RetrieveTool(bridge, SMALLEST_LIMIT - 1500);
  }

  turn({ sessionId = "" }: Context): Turn {
    const turn = this.#turns.get(sessionId) ?? { limit: SMALLEST_LIMIT, nested: [] };
    this.#turns.delete(sessionId);
    this.#turns.set(sessionId, turn);
    for (const oldest of this.#turns.keys()) {
      if (this.#turns.size <= MAX_CONVERSATIONS) break;
      this.#turns.delete(oldest);
    }
    return turn;
  }

  noteShown({ sessionId = "" }: Context, content: unknown): void {
    for (const { text } of Array.isArray(content) ? (content as Block[]) : []) {
      if (!text?.includes("<<tokenless:")) continue;
      this.#retrieveTool.noteShown(sessionId, text);
      if (!text.includes(ENVELOPE_MARK)) continue;
      for (const hash of this.#bridge.runtime.addon.markersIn(text)) this.#untrusted.add(hash);
    }
  }

  async afterTool(event: ResultEvent, context: Context, hasToolPolicy: boolean): Promise<object | undefined> {
    if (event.toolName === RetrieveTool.toolName) return undefined;
    const { limit, nested, canRetrieve = !hasToolPolicy } = this.turn(context);
    const place = { session_id: context.sessionId, tool_use_id: event.toolCallId };
    const shrinker = new Shrinker(this.#bridge, place, limit, canRetrieve ? RetrieveTool.recovery : { kind: "none" });
    const call = { name: event.toolName, args: event.args, isError: event.isError };
    const content = await shrinker.shrink(call, event.result, nested);
    this.noteShown(context, content ?? event.result.content);
    return content && { result: { ...event.result, content } };
  }

  async retrieve({ sessionId = "" }: Context, id: string, args: RetrieveArguments): Promise<Result> {
    const place = { session_id: sessionId, tool_use_id: id };
    const { text, isError } = await this.#retrieveTool.run(sessionId, place, args);
    const hashes = String(args.hash).match(/[0-9a-f]{24}/gi) ?? [];
    const isUntrusted = !isError && hashes.some((hash) => this.#untrusted.has(hash.toLowerCase()));
    const content = [{ type: "text", text: isUntrusted ? await wrapUntrusted(text) : text }];
    return { content, details: isError ? { status: "error" } : {} };
  }
}

/** The host loads several copies of a plugin into one process, and calls on any of them. */
const shared = globalThis as { [key: symbol]: Adapter | undefined };
const ADAPTER = Symbol.for(`tokenless.openclaw.${VERSION}`);

function register(api: Api): void {
  const bridge = shared[ADAPTER] ? undefined : Bridge.open("openclaw");
  if (bridge) shared[ADAPTER] = new Adapter(bridge);
  const adapter = shared[ADAPTER];
  if (!adapter) return;

  // Once a middleware exists, the host cuts a result to its first 100,000 characters, and a long
  // log would lose its verdict and exit code. Under this cap `exec` drops the start, and says so.
  process.env.OPENCLAW_BASH_MAX_OUTPUT_CHARS ??= process.env.PI_BASH_MAX_OUTPUT_CHARS ?? "98000";

  // Without access to `llm_input`, any policy has to count as one that hides the retrieve tool.
  const { tools, agents, channels } = api.config ?? {};
  const hasToolPolicy = /"(allow|deny|sandbox|minimal)"/.test(JSON.stringify([tools, agents, channels]));
  api.registerAgentToolResultMiddleware(
    failOpen((event: ResultEvent, context: Context) => adapter.afterTool(event, context, hasToolPolicy)),
    { runtimes: ["openclaw"] },
  );
  api.registerTool(
    (context) => ({
      name: RetrieveTool.toolName,
      label: "Retrieve",
      description: RetrieveTool.description,
      parameters: RetrieveTool.parameters,
      // Behind Tool Search, an original would come back as an escaped string.
      catalogMode: "direct-only",
      execute: (id: string, args: RetrieveArguments) => adapter.retrieve(context, id, args),
    }),
    { name: RetrieveTool.toolName },
  );
  const on = <Event>(name: string, handler: (event: Event, context: Context) => void) =>
    api.on(name, failOpen(handler));
  on<{ tools?: { name?: string }[]; historyMessages: { content?: unknown }[] }>("llm_input", (event, context) => {
    const canRetrieve = event.tools?.some(({ name }) => name === RetrieveTool.toolName);
    Object.assign(adapter.turn(context), { canRetrieve, nested: [] });
    for (const { content } of event.historyMessages) adapter.noteShown(context, content);
  });
  on<Context & { contextTokenBudget?: number }>("model_call_started", (event) => {
    const limit = event.contextTokenBudget ? limitFor(event.contextTokenBudget) : SMALLEST_LIMIT;
    Object.assign(adapter.turn(event), { limit, nested: [] });
  });
  on<{ toolName: string; toolKind?: string; params: Call["args"] }>("before_tool_call", (event, context) => {
    if (event.toolKind !== "code_mode_exec")
      adapter.turn(context).nested.push({ name: event.toolName, args: event.params });
  });
}

export default { id: "tokenless", name: "Tokenless", register };
