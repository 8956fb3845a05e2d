// Claude Code's hooks module. It runs inside the host, without Node, and sees every result just
// before it is stored, failed ones included. It gathers what the child needs and applies its answers.
//
// The host reads this code before it runs it: `$` may only be passed to top-level functions. Each
// hook on a call's path costs about a millisecond, so there are as few as will do.

import { ask, startChild } from "./channel.ts";
import type { Engine, On, ToolResultBlock } from "./engine.ts";
import { asksForLackOfRule, checkShellAccess, isUnopposed, type ShellAccess } from "./permissions.ts";
import { noteShortenedRead, restoreRead, UNREAD_ERROR } from "./reads.ts";
import { HANDLED_TOOLS, PREVIEW } from "./tools.ts";

interface Call {
  tool: string;
  input: Record<string, unknown>;
  context: string;
  startedAt: number;
  /** The tool's structured result. */
  record?: unknown;
  /** The command that runs in place of `input.command`. */
  rewritten?: string | undefined;
}

/** The context of the main conversation. A subagent's is its id. */
const MAIN = "main";
/** Calls whose results never come, as after an interrupt, must not pile up. */
const MAX_OPEN_CALLS = 500;
/** Half of all results are too short to shrink. The core only counts them, and the agent need not wait for that. */
const SHORT_RESULT = 200;

const calls = new Map<string, Call>();
/** Per context, how many of the model's turns have had all their results. */
const batches = new Map<string, number>();
/** A subagent's tools show only in the calls that it makes. */
const shellUsers = new Set<string>();
/** False while the command hook is in charge. */
let isActive = false;
let truncatesDescriptions = false;
let session: string | undefined;
let shellAccess: Promise<ShellAccess> | undefined;
let promptTokens = 0;
/** The id of the main conversation's newest row that memory knows of. */
let lastRow: string | undefined;

export function register(on: On): void {
  on("session.start", async ($, event, next) => {
    // The first releases with modules cannot keep a child open.
    if (!(await startChild($).catch(() => undefined))) return next(event);
    await $.env.set("TOKENLESS_MODULE", "1");
    isActive = true;
    const settings = await ask($, "settings", {});
    truncatesDescriptions = settings?.schema_truncation_enabled === true;
    if (settings?.rtk_enabled) {
      // The user's own hooks run first, and so judge the command that was asked for.
      on("classic.PreToolUse", { tool: "Bash" }, async ($, event, next) => {
        const outcome = await next(event);
        const call = calls.get(event.tool_use_id);
        if (!call || outcome.deny !== undefined || outcome.ask !== undefined || outcome.updatedInput) return outcome;
        call.rewritten = await rewrite($, event.tool_use_id, call);
        return call.rewritten ? { ...outcome, updatedInput: { ...call.input, command: call.rewritten } } : outcome;
      });
    }
    return next(event);
  });

  on("turn.start", async ($, event, next) => {
    // The user may have changed the rules, or the session, since the last prompt.
    shellAccess = undefined;
    session = undefined;
    if (event.agentId === undefined) await forgetIfRewound($);
    return next(event);
  });

  on("session.compact", async ($, event, next) => {
    try {
      return await next(event);
    } finally {
      await forget($, event.agentId ?? MAIN);
    }
  });

  on("classic.PostToolBatch", (_$, event, next) => {
    const context = event.agent_id ?? MAIN;
    batches.set(context, (batches.get(context) ?? 0) + 1);
    return next(event);
  });

  // Matching any other tool would switch off host features for it, such as background web fetches.
  on("tool.call", { tool: HANDLED_TOOLS }, async ($, event, next) => {
    if (!isActive) return next(event);
    const { tool, tool_use_id: id, agentId: context = MAIN, ...input } = event;
    const call: Call = { tool, input, context, startedAt: Date.now() };
    calls.set(id, call);
    const [oldest] = calls.keys();
    if (oldest !== undefined && calls.size > MAX_OPEN_CALLS) calls.delete(oldest);
    if (tool === "Bash") shellUsers.add(context);
    // Asking the host takes a millisecond, which is free while the tool runs.
    let [outcome] = await Promise.all([next(event), context === MAIN && forgetIfCleared($)]);
    const seemsUnread = context === MAIN && outcome.isError && outcome.text?.includes(UNREAD_ERROR);
    if (
      seemsUnread &&
      typeof input.file_path === "string" &&
      (await restoreRead($, input.file_path).catch(() => false))
    ) {
      outcome = await next(event);
    }
    call.record = outcome.result;
    return outcome;
  });

  on("tool.check", { tool: "Bash", input: { command: /\b(tokenless|rtk)\b/ } }, async ($, event, next) => {
    const verdict = await next(event);
    if (!isActive || !asksForLackOfRule(verdict)) return verdict;
    const isOurRewrite = event.input.command === calls.get(event.tool_use_id ?? "")?.rewritten;
    return isOurRewrite || (await ask($, "isPlainRetrieval", event.input)) ? { decision: "allow" as const } : verdict;
  });

  on("tool.describe", async ($, event, next) => {
    const described = await next(event);
    // A deferred built-in is described here but seldom sent, so a saving would be counted that nobody made.
    if (!isActive || (event.isDeferred && !event.tool.startsWith("mcp__"))) return described;
    const description = await ask($, "describe", {
      place: { session_id: await sessionId($) },
      name: event.tool,
      description: described.description,
      canRetrieve: truncatesDescriptions && (await canRetrieve($, MAIN)),
    });
    return description ? { ...described, description } : described;
  });

  on("session.append", { door: "tool-result" }, async ($, event, next) => {
    const before = event.message.content;
    if (!before.some((block) => calls.has(block.tool_use_id))) return next(event);
    const content: ToolResultBlock[] = [];
    let isDelivered = false;
    try {
      for (const block of before) content.push(await shrink($, block));
      const isChanged = content.some((block, index) => block !== before[index]);
      const stored = await next(isChanged ? { ...event, message: { ...event.message, content } } : event);
      // Another plugin may change the row after us.
      isDelivered = textOf(stored.message?.content ?? []) === textOf(content);
      if (event.agentId === undefined) lastRow = stored.uuid;
      return stored;
    } finally {
      if (!isDelivered) await forget($, event.agentId ?? MAIN);
    }
  });
}

function textOf(results: ToolResultBlock[]): string {
  return results
    .flatMap(({ content = [] }) => (typeof content === "string" ? content : content.map(({ text }) => text)))
    .join("");
}

async function sessionId($: Engine): Promise<string> {
  session ??= await $.session.id();
  return session;
}

async function forget($: Engine, context: string): Promise<void> {
  if (isActive) await ask($, "reset", { session_id: await sessionId($), context_id: context });
}

/**
 * Rewind, clear, resume and branch all take the newest rows away. `session.load` would not do: a
 * rewind by an editor does not raise it, and its name stops the module loading on older releases.
 */
async function forgetIfRewound($: Engine): Promise<void> {
  if (lastRow === undefined || Array.isArray(await $.session.messages({ after: lastRow }).catch(() => {}))) return;
  lastRow = undefined;
  // Every session's, since the row may be of one that the user has left and will come back to.
  await ask($, "reset", {});
}

/** The host and the API can both clear old results without an event. A prompt that got shorter shows it. */
async function forgetIfCleared($: Engine): Promise<void> {
  const usage = await $.session.usage().catch(() => undefined);
  const tokens = usage?.context.tokens ?? promptTokens;
  const hasShrunk = !usage || tokens < promptTokens;
  promptTokens = tokens;
  if (hasShrunk) await forget($, MAIN).catch(() => {});
}

/**
 * The opt-in rewrite of a shell call. Rules see only the command that runs, so it is made only
 * when they allow the original outright and have nothing against the rewrite.
 */
async function rewrite($: Engine, id: string, { input, context }: Call): Promise<string | undefined> {
  // A subagent may have stricter rules of its own, and a query cannot be put in its name.
  if (context !== MAIN || (await $.tool.check({ tool: "Bash", input })).decision !== "allow") return undefined;
  const command = await ask($, "rewrite", { place: { session_id: await sessionId($), tool_use_id: id }, input });
  return command && (await isUnopposed($, { ...input, command })) ? command : undefined;
}

/** Whether an agent could run `tokenless retrieve` without a prompt. */
async function canRetrieve($: Engine, context: string): Promise<boolean> {
  shellAccess ??= checkShellAccess($);
  const { isListed, mayRetrieve } = await shellAccess;
  return mayRetrieve && (context === MAIN ? isListed : shellUsers.has(context));
}

async function shrink($: Engine, block: ToolResultBlock): Promise<ToolResultBlock> {
  const { tool_use_id: id, content: shown } = block;
  const call = calls.get(id);
  calls.delete(id);
  if (!call || shown === undefined) return block;
  const { context } = call;
  const isShort = !block.is_error && typeof shown === "string" && shown.length < SHORT_RESULT;
  const reply = ask($, "shrink", {
    place: { session_id: await sessionId($), context_id: context, tool_use_id: id },
    tool: call.tool,
    input: call.input,
    shown,
    // The structured result repeats the text, so it travels only when the text is a mere preview.
    record: typeof shown === "string" && PREVIEW.test(shown) ? call.record : undefined,
    isError: block.is_error === true,
    isRewritten: call.rewritten !== undefined,
    canRetrieve: await canRetrieve($, context),
    batch: String(batches.get(context) ?? 0),
    isFinal: isShort,
  });
  if (isShort) return block;
  const content = await reply;
  if (content && call.tool === "Read") await noteShortenedRead($, id, call.startedAt);
  return content ? { ...block, content } : block;
}
