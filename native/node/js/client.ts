// The protocol's operations as typed, asynchronous methods over the addon.

import type { Addon, Answer, Engine } from "./addon.js";
import type * as protocol from "./protocol.js";

/** Text up to this many UTF-16 units takes about a millisecond, less than is worth handing to another thread. */
const INLINE_LIMIT = 32_768;

let settlesOnExit = false;

export interface Options {
  /** These win over the environment and the config file. */
  settings?: Partial<protocol.Settings>;
  /** The path of a `tool_categories.json` other than the installed one. */
  toolCategories?: string;
}

export interface Health {
  /** Why originals cannot be stored, if they cannot. */
  stash_error: string | null;
  /** When each agent's last result went through, in Unix seconds. */
  last_results: Record<string, number>;
}

/** Options, and whose call it is in the statistics. */
export type Attributed<Given> = Given & { attribution?: protocol.Attribution };

interface Operations {
  post_tool: [protocol.PostToolInput, protocol.PostToolResult];
  pre_tool: [protocol.PreToolInput, protocol.PreToolResult];
  before_model: [protocol.BeforeModelInput, protocol.BeforeModelResult];
  retrieve: [protocol.RetrieveInput, protocol.RetrieveResult];
  context_reset: [protocol.Empty, protocol.Empty];
}

interface Envelope<Name extends protocol.Operation> {
  protocol_version: 2;
  operation: Name;
  attribution: protocol.Attribution;
}

export interface Request<Name extends protocol.Operation = protocol.Operation> extends Envelope<Name> {
  input: Operations[Name][0];
}

export interface Reply<Name extends protocol.Operation = protocol.Operation> extends Envelope<Name> {
  result: Operations[Name][1];
}

export class TokenlessError extends Error {
  override readonly name = "TokenlessError";
  /** Such as `invalid_request`, `too_large`, `unauthorized`, `expired` or `not_found`. */
  readonly code: string;

  constructor(cause: unknown) {
    const text = cause instanceof Error ? cause.message : String(cause);
    const [, code = "invalid_request", message = text] = /^([a-z_]+): (.*)$/s.exec(text) ?? [];
    super(message);
    this.code = code;
  }
}

export class Client {
  readonly #engine: Engine;
  #running = 0;
  #overlap = 0;

  /** Throws if the settings or the config file are invalid. */
  constructor(addon: Addon, options: Options = {}) {
    try {
      this.#engine = new addon.Engine(JSON.stringify(options));
    } catch (error) {
      throw new TokenlessError(error);
    }
    if (!settlesOnExit) process.on("exit", addon.settle);
    settlesOnExit = true;
  }

  /** Gets ready for the first call on another thread, for a process that lives for one result. */
  warmUp(): void {
    this.#engine.warmUp();
  }

  /** The content origin of a tool's results, by `tool_categories.json`. */
  originOf(toolName: string): protocol.ContentOrigin {
    return JSON.parse(this.#engine.originOf(toolName));
  }

  /** The settings in force, with the stores' paths filled in. */
  settings(): protocol.Settings {
    return JSON.parse(this.#engine.settings());
  }

  /** Tries the stores, whose faults the operations hide by failing open. */
  health(): Health {
    return JSON.parse(this.#engine.health());
  }

  /** Compresses a tool result. Without a `batch`, calls that overlap in time count as one. */
  async postTool(attribution: protocol.Attribution, input: protocol.PostToolInput): Promise<protocol.PostToolResult> {
    if (this.#running++ === 0) this.#overlap++;
    try {
      // Adding a field to a spread makes V8 build a new hidden class each time, and those pile up.
      const batched = Object.assign({}, input, { batch: input?.batch ?? `overlap ${this.#overlap}` });
      const { content } = batched;
      // Crossing by itself, a lone surrogate would be replaced. As JSON it survives.
      if (typeof content !== "string" || !content.isWellFormed()) {
        return await this.#operate("post_tool", attribution, batched);
      }
      batched.content = "";
      const answer = await this.#send({ attribution, input: batched }, content);
      return Object.assign(JSON.parse(answer.json), { output: answer.output ?? content });
    } finally {
      this.#running--;
    }
  }

  preTool(attribution: protocol.Attribution, input: protocol.PreToolInput): Promise<protocol.PreToolResult> {
    return this.#operate("pre_tool", attribution, input);
  }

  beforeModel(
    attribution: protocol.Attribution,
    input: protocol.BeforeModelInput,
  ): Promise<protocol.BeforeModelResult> {
    return this.#operate("before_model", attribution, input);
  }

  retrieve(attribution: protocol.Attribution, input: protocol.RetrieveInput): Promise<protocol.RetrieveResult> {
    return this.#operate("retrieve", attribution, input);
  }

  /** Says that the model no longer holds this context's results; without `context_id`, any of the session's. */
  async contextReset(attribution: protocol.Attribution): Promise<void> {
    await this.#operate("context_reset", attribution, {});
  }

  /** Makes JSON smaller. The output is valid JSON of the same top-level shape. */
  compressResponse(json: string, options?: Attributed<protocol.ResponseOptions>): Promise<protocol.Compressed> {
    return this.#convert("compress_response", json, options);
  }

  /** Makes one tool definition, an array of them or those of a request smaller. */
  compressSchema(json: string, options?: Attributed<protocol.SchemaOptions>): Promise<protocol.Compressed> {
    return this.#convert("compress_schema", json, options);
  }

  /** Turns JSON into TOON, where that is exact and smaller. */
  compressToon(json: string, options?: Attributed<protocol.ToonOptions>): Promise<protocol.Compressed> {
    return this.#convert("compress_toon", json, options);
  }

  /** Turns TOON into JSON. JSON comes back as it is. */
  async decompressToon(toon: string): Promise<string> {
    return (await this.#convert("decompress_toon", toon)).output;
  }

  /** Answers a whole Protocol v2 request. */
  async request<Name extends protocol.Operation>(request: Request<Name>): Promise<Reply<Name>> {
    // These two are small, but may start a program or read a large original.
    const slow = request?.operation === "pre_tool" || request?.operation === "retrieve";
    return JSON.parse((await this.#send(request, undefined, slow)).json);
  }

  async #operate<Name extends protocol.Operation>(
    operation: Name,
    attribution: protocol.Attribution,
    input: Operations[Name][0],
  ): Promise<Operations[Name][1]> {
    return (await this.request({ protocol_version: 2, operation, attribution, input })).result;
  }

  async #convert(operation: string, text: string, given: Attributed<object> = {}): Promise<protocol.Compressed> {
    try {
      if (typeof text !== "string") throw new Error("expected the text as a string");
      if (!text.isWellFormed()) throw new Error("the text has a lone surrogate, which must be written as an escape");
      const { attribution = { agent_id: "api" }, ...options } = given;
      const answer = await this.#engine.convert(JSON.stringify({ attribution, call: { [operation]: options } }), text);
      return { ...JSON.parse(answer.json), output: answer.output };
    } catch (error) {
      throw new TokenlessError(error);
    }
  }

  async #send(request: unknown, content?: string, slow = false): Promise<Answer> {
    try {
      const json = JSON.stringify(request);
      const inline = !slow && json.length + (content?.length ?? 0) <= INLINE_LIMIT;
      return inline ? this.#engine.run(json, content) : await this.#engine.spawn(json, content);
    } catch (error) {
      throw new TokenlessError(error);
    }
  }
}
