// Claude Code's hooks module. It runs inside the host, without Node, and sees every result just
// before it is stored, failed ones included. It gathers what the child needs and applies its answers.
//
// The host reads this code before it runs it: `$` may only be passed to top-level functions.

import { ask, startChild } from "./channel.ts";
import type { Engine, On, ToolResultBlock, Usage, Verdict } from "./engine.ts";

interface Call {
  tool: string;
  input: Record<string, unknown>;
  /** The tool's structured result. */
  record?: unknown;
  /** The command that runs in place of `input.command`. */
  rewritten?: string | undefined;
}

/** The main conversation, or one subagent's. */
interface Loop {
  /** Counts model requests. Results with the same count belong to one turn of the model. */
  step: number;
  promptTokens: number;
  hasUsedShell: boolean;
}

const MAIN = "main";
/** Calls whose results never come, as after an interrupt, must not pile up. */
const MAX_OPEN_CALLS = 500;
const SAMPLE_RETRIEVAL = `tokenless retrieve ${"0".repeat(24)}`;

const calls = new Map<string, Call>();
const loops = new Map<string, Loop>();
/** False while the command hook is in charge. */
let isActive = false;
let session: string | undefined;
let shellAccess: Promise<{ isListed: boolean; mayRetrieve: boolean }> | undefined;
let rewrites: Promise<boolean | undefined> | undefined;

export function register(on: On): void {
  on("session.start", async ($, event, next) => {
    await startChild($);
    await $.env.set("TOKENLESS_MODULE", "1");
    isActive = true;
    return next(event);
  });

  on("turn.start", (_$, event, next) => {
    shellAccess = undefined;
    session = undefined;
    return next(event);
  });

  on("turn.step", async function* ($, event, next) {
    const loop = loopOf(event.agentId);
    loop.step += 1;
    const result = yield* next(event);
    // The host and the API can both clear old results without an event. A shorter prompt shows it.
    const tokens = result.usage ? promptTokens(result.usage) : loop.promptTokens;
    if (tokens < loop.promptTokens) await forget($, event.agentId ?? MAIN);
    loop.promptTokens = tokens;
    return result;
  });

  // Clear, resume, branch and rewind.
  on("session.load", async ($, event, next) => {
    await forget($, undefined);
    try {
      return await next(event);
    } finally {
      session = undefined;
    }
  });

  on("session.compact", async ($, event, next) => {
    try {
      return await next(event);
    } finally {
      await forget($, event.agentId ?? MAIN);
    }
  });

  on("tool.call", async ($, event, next) => {
    if (!isActive) return next(event);
    const { tool, tool_use_id: id, agentId, ...input } = event;
    const call: Call = { tool, input };
    calls.set(id, call);
    const [oldest] = calls.keys();
    if (oldest !== undefined && calls.size > MAX_OPEN_CALLS) calls.delete(oldest);
    if (tool === "Bash") {
      loopOf(agentId).hasUsedShell = true;
      call.rewritten = await rewrite($, id, agentId, input);
    }
    const outcome = await next(call.rewritten ? { ...event, command: call.rewritten } : event);
    call.record = outcome.result;
    return outcome;
  });

  on("tool.check", { tool: "Bash" }, async ($, event, next) => {
    const verdict = await next(event);
    const { command } = event.input;
    if (!isActive || !asksForLackOfRule(verdict) || typeof command !== "string") return verdict;
    const isAllowed =
      command === calls.get(event.tool_use_id ?? "")?.rewritten ||
      (command.includes("tokenless") && (await ask($, "isPlainRetrieval", event.input)));
    return isAllowed ? { decision: "allow" as const } : verdict;
  });

  on("tool.describe", async ($, event, next) => {
    const described = await next(event);
    const tool = { name: event.tool, description: described.description };
    const description = isActive ? await ask($, "describe", tool) : undefined;
    return description ? { ...described, description } : described;
  });

  on("session.append", { door: "tool-result" }, async ($, event, next) => {
    if (!isActive) return next(event);
    const before = event.message.content;
    const content: ToolResultBlock[] = [];
    for (const block of before) content.push(await shrink($, block, event.agentId));
    const isChanged = content.some((block, index) => block !== before[index]);
    const stored = await next(isChanged ? { ...event, message: { ...event.message, content } } : event);
    // Another plugin may have changed the row after us, and memory must hold only what the model got.
    if (resultsOf(stored.message?.content ?? []) !== resultsOf(content)) await forget($, event.agentId ?? MAIN);
    return stored;
  });
}

function loopOf(agentId = MAIN): Loop {
  const loop = loops.get(agentId) ?? { step: 0, promptTokens: 0, hasUsedShell: false };
  loops.set(agentId, loop);
  return loop;
}

function promptTokens(usage: Usage): number {
  return usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
}

function resultsOf(blocks: ToolResultBlock[]): string {
  const texts = blocks.flatMap(({ content = [] }) =>
    typeof content === "string" ? content : content.map((b) => b.text),
  );
  return texts.join("");
}

/** Whether the host would prompt only because nothing allows the call, and not because someone wants it to. */
function asksForLackOfRule({ decision, rule, hook, plugin, setting }: Verdict): boolean {
  return decision === "ask" && !rule && !hook && !plugin && !setting;
}

async function sessionId($: Engine): Promise<string> {
  session ??= await $.session.id();
  return session;
}

/** Empties the memory of one context, or of the whole session. */
async function forget($: Engine, context: string | undefined): Promise<void> {
  if (isActive) await ask($, "reset", { session_id: await sessionId($), context_id: context });
}

/**
 * The opt-in rewrite of a shell call. Rules see only the command that runs, so it is made only
 * when they allow the original outright and have nothing against the rewrite.
 */
async function rewrite($: Engine, id: string, agentId: string | undefined, input: Call["input"]) {
  rewrites ??= ask($, "rewrites", {});
  // A subagent may have stricter rules of its own, and a query cannot be put in its name.
  if (!(await rewrites) || agentId !== undefined) return undefined;
  if ((await $.tool.check({ tool: "Bash", input })).decision !== "allow") return undefined;
  const command = await ask($, "rewrite", { place: { session_id: await sessionId($), tool_use_id: id }, input });
  if (!command) return undefined;
  const verdict = await $.tool.check({ tool: "Bash", input: { ...input, command } });
  return verdict.decision === "allow" || asksForLackOfRule(verdict) ? command : undefined;
}

async function checkShellAccess($: Engine): Promise<{ isListed: boolean; mayRetrieve: boolean }> {
  const [tools, verdict] = await Promise.all([
    $.tool.list(),
    $.tool.check({ tool: "Bash", input: { command: SAMPLE_RETRIEVAL } }),
  ]);
  return {
    isListed: tools.some(({ name }) => name === "Bash"),
    mayRetrieve: verdict.decision === "allow" || asksForLackOfRule(verdict),
  };
}

/** Whether this agent could run `tokenless retrieve` unprompted. A subagent's tools show only in its calls. */
async function canRetrieve($: Engine, agentId: string | undefined): Promise<boolean> {
  shellAccess ??= checkShellAccess($).catch(() => ({ isListed: false, mayRetrieve: false }));
  const { isListed, mayRetrieve } = await shellAccess;
  return mayRetrieve && (agentId === undefined ? isListed : loopOf(agentId).hasUsedShell);
}

async function shrink($: Engine, block: ToolResultBlock, agentId: string | undefined): Promise<ToolResultBlock> {
  const call = calls.get(block.tool_use_id);
  if (!call || block.content === undefined) return block;
  calls.delete(block.tool_use_id);
  const content = await ask($, "shrink", {
    place: { session_id: await sessionId($), context_id: agentId ?? MAIN, tool_use_id: block.tool_use_id },
    tool: call.tool,
    input: call.input,
    shown: block.content,
    // The structured result repeats the text, so it travels only when the text is a mere preview.
    record:
      typeof block.content === "string" && block.content.startsWith("<persisted-output>") ? call.record : undefined,
    isError: block.is_error === true,
    isRewritten: call.rewritten !== undefined,
    canRetrieve: await canRetrieve($, agentId),
    batch: String(loopOf(agentId).step),
  });
  return content ? { ...block, content } : block;
}
