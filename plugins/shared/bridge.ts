// The one way from an adapter to the core. Nothing here throws or rejects: when the package is
// gone, the input is bad, or the core fails or takes too long, the host keeps its original.

import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type {
  Attribution,
  PostToolInput,
  PreToolInput,
  PreToolResult,
  Recovery,
} from "../../native/node/js/protocol.ts";
import { findPackage, packageOnPath, RUNTIME_FILE } from "./layout.ts";
import { open, type Runtime } from "./runtime.ts";

export const MAX_INPUT_BYTES = 64 * 1024 * 1024;
const TIMEOUT_MS = 5000;

/** Which conversation and call something belongs to. The bridge adds the host's name. */
export type Place = Omit<Attribution, "agent_id">;

/** A `post_tool` input whose usual values may be left out. */
export interface ToolResult extends Partial<Omit<PostToolInput, "capabilities">> {
  tool_name: string;
  content: string;
  capabilities: Partial<PostToolInput["capabilities"]> & { recovery: Recovery };
  /** What the host would show the model, when that is only a part of `content`. */
  preview?: string | undefined;
}

export interface Outcome {
  /** The text to show in place of the result. */
  view?: string | undefined;
  /** A remark for the model, such as the cause of an environment failure. */
  note?: string | undefined;
}

/** A content block as MCP and the model APIs have them. */
export interface Block {
  type: string;
  text?: string;
}

/** The whole output that a host saved to a file, unless it is gone, too large or not text. */
export function readSpill(path: string): string | undefined {
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat?.isFile() || stat.size > MAX_INPUT_BYTES) return undefined;
  const bytes = readFileSync(path);
  return isUtf8(bytes) ? bytes.toString() : undefined;
}

/** Loading a second file costs a hook a millisecond, so the package's runtime serves only another release's adapter. */
function openRuntime(dist: string): Runtime {
  try {
    return open({}, dist);
  } catch {
    const file = join(dist, RUNTIME_FILE);
    const runtime: typeof import("./runtime.ts") = (IS_COMMONJS ? require : createRequire(file))(file);
    return runtime.open();
  }
}

export class Bridge {
  readonly host: string;
  readonly runtime: Runtime;
  #shellRecovery: Recovery | undefined;
  /** A reset has failed, so memory may hold what the model does not. */
  #isMemoryStale = false;

  constructor(host: string, runtime: Runtime) {
    this.host = host;
    this.runtime = runtime;
  }

  /** Nothing when the package is gone or cannot work; `tokenless doctor` tells the user why. */
  static open(host: string): Bridge | undefined {
    try {
      const dist = findPackage(__dirname);
      return dist === undefined ? undefined : new Bridge(host, openRuntime(dist));
    } catch {
      return undefined;
    }
  }

  /** Shell recovery if `tokenless` on PATH is ours, else none. */
  shellRecovery(): Recovery {
    this.#shellRecovery ??= packageOnPath() ? { kind: "shell" } : { kind: "none" };
    return this.#shellRecovery;
  }

  /** Whether a command is one simple `tokenless retrieve HASH` that runs our own program. */
  isPlainRetrieval(command: unknown): boolean {
    return (
      typeof command === "string" &&
      command.isWellFormed() &&
      this.runtime.addon.isPlainRetrieval(command) &&
      this.shellRecovery().kind === "shell"
    );
  }

  async postTool(place: Place, result: ToolResult): Promise<Outcome> {
    const work = this.#postTool(place, result);
    const outcome = await settle(work);
    if (outcome) return outcome;
    // The core may yet finish, and remember a view that the model never got.
    if (result.capabilities.tracks_context) {
      const forget = () => this.reset(place);
      void forget();
      work.then(forget, forget);
    }
    return {};
  }

  /** Compresses each text block of a result. Gives new blocks, or nothing if none changed. */
  async postToolBlocks<B extends Block>(
    place: Place,
    blocks: readonly B[],
    result: Omit<ToolResult, "content">,
  ): Promise<B[] | undefined> {
    // The host's size limit covers all blocks together, so the core cannot tell which will be cut.
    const capabilities = blocks.length > 1 ? { ...result.capabilities, tracks_context: false } : result.capabilities;
    const replaced: B[] = [];
    for (const block of blocks) {
      const content = block?.type === "text" ? block.text : undefined;
      const { view } = content ? await this.postTool(place, { ...result, capabilities, content }) : {};
      replaced.push(view === undefined ? block : { ...block, text: view });
    }
    return replaced.some((block, index) => block !== blocks[index]) ? replaced : undefined;
  }

  /** The core's rewrite of a call, if it has one. */
  async preTool(place: Place, input: PreToolInput): Promise<PreToolResult | undefined> {
    const result = await settle(this.runtime.client.preTool(this.attribute(place), input));
    return result?.action === "passthrough" ? undefined : result;
  }

  /** Smaller definitions of the same tools, in the same order and shape. A retrieve tool may follow them. */
  async beforeModel<Tool>(place: Place, tools: Tool[], recovery: Recovery): Promise<Tool[] | undefined> {
    const input = { tools, visible_context: [], capabilities: { replace_tools: true, recovery } };
    const result = await settle(this.runtime.client.beforeModel(this.attribute(place), input));
    return result?.tools as Tool[] | undefined;
  }

  /** The model no longer holds this context's results; without `context_id`, any of the session's. */
  async reset(place: Place): Promise<void> {
    const isDone = await settle(this.runtime.client.contextReset(this.attribute(place)).then(() => true));
    if (!isDone) this.#isMemoryStale = true;
  }

  attribute(place: Place): Attribution {
    return Object.assign({}, place, { agent_id: this.host });
  }

  async #postTool(place: Place, { preview, ...result }: ToolResult): Promise<Outcome> {
    const { addon, client } = this.runtime;
    // Text with a lone surrogate could not be given back exactly.
    if (!result.content.isWellFormed()) return {};
    const reply = await client.postTool(this.attribute(place), {
      result_kind: "tool",
      status: "success",
      content_origin: client.originOf(result.tool_name),
      output_optimization: "none",
      ...result,
      ...(preview !== undefined && { host_tokens: addon.countTokens(preview) }),
      capabilities: {
        replace_output: true,
        replace_with_text: true,
        // A hook that does not follow the context is not started for edits either.
        misses_edits: !result.capabilities.tracks_context,
        ...result.capabilities,
        ...(this.#isMemoryStale && { tracks_context: false }),
      },
    });
    return {
      view: reply.disposition === "applied" ? reply.output : undefined,
      note: reply.additional_context ?? undefined,
    };
  }
}

/** The value of `work`, or nothing if it fails or overruns. */
async function settle<T>(work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  let isSettled = false;
  // A first timer costs a hook most of a millisecond. Only work on another thread needs one, and
  // only that is still pending when the queued promises have run.
  const overrun = new Promise<undefined>((resolve) => {
    const start = () => {
      if (!isSettled) timer = setTimeout(() => resolve(undefined), TIMEOUT_MS);
    };
    void Promise.resolve().then(() => process.nextTick(start));
  });
  try {
    return await Promise.race([work, overrun]);
  } catch {
    return undefined;
  } finally {
    isSettled = true;
    if (timer) clearTimeout(timer);
  }
}

/** Wraps a host callback so that a fault in it counts as "no change" instead of reaching the host. */
export function failOpen<Args extends unknown[], Result>(
  callback: (...args: Args) => Result | Promise<Result>,
): (...args: Args) => Promise<Result | undefined> {
  return async (...args) => {
    try {
      return await callback(...args);
    } catch {
      return undefined;
    }
  };
}
