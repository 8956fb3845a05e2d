// OpenClaw's tool results in the protocol's terms: direct ones, and those inside the JSON of Tool
// Search's `tool_call` or of a Code Mode script.

import { isDeepStrictEqual } from "node:util";
import type { Recovery } from "../../native/node/js/protocol.ts";
import type { Block, Bridge, Place, ToolResult } from "../shared/bridge.ts";
import { ENVELOPE_MARK, openEnvelope, wrapUntrusted } from "./untrusted.ts";

export interface Call {
  name: string;
  args: Record<string, unknown>;
  isError?: boolean | undefined;
}

export interface Result {
  content: Block[];
  details?: Record<string, unknown> | undefined;
}

/** Their results are instructions, people's or other models' words, or receipts that the host reads. */
const UNTOUCHED_TOOLS =
  /^(message|ask_user|subagents|cron|gateway|nodes|wait|tts|memory_get|(sessions?|agents|conversations|skill|tool)(_\w+)?|\w+_generate)$/;
const EXIT_LINE = /\n\n\(Command exited with code (\d+)\)$/;
const STRUCTURED = "structuredContent:\n";
/** The host has cut a text of about this length, without saying so. */
const MAX_TEXT = 100_000;
const CUT_REMARK = "\n[OpenClaw cut the rest of this result]";
/** Tool Search shows this much of a result from the network. */
const MAX_ENVELOPED = 20_000;

function parse(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/** MCP servers send their data twice, and the host shows both copies. */
function withoutTwin(content: Block[]): Block[] {
  const [first, ...rest] = content;
  const data = first?.text?.startsWith(STRUCTURED) ? parse(first.text.slice(STRUCTURED.length)) : undefined;
  return data !== undefined && rest.some(({ text }) => isDeepStrictEqual(parse(text), data)) ? rest : content;
}

/** The details that the result's text does not hold already. */
function extraDetails({ content, details }: Result): object | undefined {
  const shown = content.flatMap(({ text = "" }) => [text, parse(text.replace(STRUCTURED, ""))]);
  const isShown = (value: unknown) => shown.some((other) => isDeepStrictEqual(other, value));
  if (!details || isShown(details)) return undefined;
  return Object.fromEntries(Object.entries(details).filter(([, value]) => !isShown(value)));
}

export class Shrinker {
  readonly #bridge: Bridge;
  readonly #place: Place;
  readonly #recovery: Recovery;
  #limit: number;

  constructor(bridge: Bridge, place: Place, limit: number, recovery: Recovery) {
    this.#bridge = bridge;
    this.#place = place;
    this.#limit = limit;
    this.#recovery = recovery;
  }

  /** New content for a result, if any. `nested` are the calls made in this model turn. */
  async shrink(call: Call, result: Result, nested: Call[]): Promise<Block[] | undefined> {
    const isScript = call.name === "exec" && typeof call.args.code === "string";
    if (!isScript && call.name !== "tool_call") return this.#direct(call, result);

    const text = result.content.length === 1 ? result.content[0]?.text : undefined;
    if (text === undefined) return undefined;
    const enveloped = openEnvelope(text);
    if (enveloped !== undefined) this.#limit = Math.min(this.#limit - 1000, MAX_ENVELOPED);
    const body = enveloped ?? text;
    // The details still hold a result that was cut from the text, unless they were too large themselves.
    const inner = isScript
      ? await this.#script(body, nested)
      : await this.#toolCall(call, parse(body) ?? result.details);
    const { countTokens } = this.#bridge.runtime.addon;
    if (inner === undefined || inner.length > this.#limit || countTokens(inner) >= countTokens(body)) return undefined;
    return [{ type: "text", text: enveloped === undefined ? inner : await wrapUntrusted(inner) }];
  }

  async #direct(call: Call, { content, details }: Result): Promise<Block[] | undefined> {
    if (UNTOUCHED_TOOLS.test(call.name)) return undefined;
    const blocks: Block[] = [];
    for (const block of withoutTwin(content)) {
      const text = block.type === "text" && block.text && (await this.#text(call, block.text, details));
      blocks.push(text && text !== block.text ? { ...block, text } : block);
    }
    return isDeepStrictEqual(blocks, content) ? undefined : blocks;
  }

  async #text({ name, args, isError }: Call, text: string, details?: Result["details"]): Promise<string> {
    const before = text.startsWith(STRUCTURED) ? STRUCTURED : "";
    const [exitLine = "", code] = (name === "exec" && EXIT_LINE.exec(text)) || [];
    const after = text.length >= MAX_TEXT - 1 && !exitLine ? CUT_REMARK : exitLine;
    const content = text.slice(before.length, text.length - exitLine.length);
    const result: ToolResult = {
      tool_name: name,
      arguments: args,
      content,
      status: details?.timedOut || details?.exitSignal ? "interrupted" : isError || code ? "error" : "success",
      preview: content.length > this.#limit ? content.slice(0, this.#limit) : undefined,
      capabilities: {
        // A file's text comes without line numbers, so there is nothing to take from it.
        replace_output: name !== "read",
        // Leaving a part out could part an envelope's markers from the text that they warn of.
        recovery: text.includes(ENVELOPE_MARK) ? { kind: "none" } : this.#recovery,
        max_output_chars: this.#limit - before.length - after.length,
      },
    };
    const exitCode = code ? Number(code) : details?.exitCode;
    if (name === "exec" && typeof exitCode === "number") result.exit_code = exitCode;
    const { view, note } = await this.#bridge.postTool(this.#place, result);
    const shown = view === undefined ? text : before + view + after;
    // A longer text would make the host discard the result.
    return note === undefined || shown.length + note.length + 2 > MAX_TEXT ? shown : `${shown}\n\n${note}`;
  }

  /** `{tool, result}` as one line without the result's text, and then that text unescaped. */
  async #toolCall({ args, isError }: Call, wrapper: unknown): Promise<string | undefined> {
    const { tool, result, ...others } = Object(wrapper) as { tool?: Record<string, string>; result?: Result };
    if (!tool?.name || !result?.content?.every(({ type }) => type === "text")) return undefined;
    if (UNTOUCHED_TOOLS.test(tool.name)) return undefined;
    const { content, details: _, ...flags } = result;
    const head = JSON.stringify({ tool: tool.id, ...others, ...flags, details: extraDetails(result) });
    const blocks = await this.#direct({ name: tool.name, args: Object(args.args), isError }, result);
    return [head, ...(blocks ?? content).map(({ text }) => text)].join("\n");
  }

  /** A script can return anything, so its calls have to tell whether that may be a file's text. */
  async #script(body: string, nested: Call[]): Promise<string | undefined> {
    const value = parse(body);
    if (value === undefined || nested.length === 0) return undefined;
    const { client } = this.#bridge.runtime;
    const isData = ({ name }: Call) => client.originOf(name) === "api_response" && !UNTOUCHED_TOOLS.test(name);
    const [first] = nested;
    if (first && nested.every((call) => isData(call) && call.name === first.name)) return this.#text(first, body);

    const commands = nested.filter(({ name }) => name === "exec").map(({ args }) => args.command);
    const shell = { name: "exec", args: { command: commands.join("\n") } };
    const visit = async (node: unknown, key: string, parent?: Result["details"]): Promise<unknown> => {
      const isOutput = key === "aggregated" ? commands.length > 0 : commands.length === nested.length;
      if (typeof node === "string") return isOutput && node.includes("\n") ? this.#text(shell, node, parent) : node;
      if (typeof node !== "object" || node === null) return node;
      const entries: [string, unknown][] = [];
      for (const [name, child] of Object.entries(node)) entries.push([name, await visit(child, name, Object(node))]);
      return Array.isArray(node) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
    };
    return JSON.stringify(await visit(value, ""));
  }
}
