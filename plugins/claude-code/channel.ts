// The module's line to its child process. A hooks module cannot load an addon, so one long-lived
// Node process hosts it and answers one JSON line with another. A child that dies or hangs is
// replaced on the next request, and its context memory goes with it.

import type { Methods } from "./child.ts";
import type { Engine } from "./engine.ts";

/** Longer than the child's own limit for a result, and within a hook's ten seconds. */
export const TIMEOUT_MS = 7000;
/** After this many failures in a row the child is left alone for a while, so that it costs no more delay. */
const MAX_FAILURES = 3;
const PAUSE_MS = 60_000;

let child: { token: unknown } | undefined;
let queue: Promise<unknown> = Promise.resolve();
let failures = 0;
let failedAt = 0;

/** Starts the child. Rejects if this release, or this machine, cannot. */
export async function startChild($: Engine): Promise<{ token: unknown }> {
  const script = `${$.plugin.root}/child.cjs`;
  // Node takes tens of milliseconds to load certificates, and the user's options are for their programs.
  const env = { NODE_EXTRA_CA_CERTS: "", NODE_OPTIONS: "" };
  try {
    // The installing Node comes first: the one on PATH may be a project's, and too old.
    const { node } = JSON.parse(await $.fs.read(`${$.plugin.root}/tokenless-link.json`));
    child = await $.process.open({ argv: [node, script], env });
  } catch {
    child = await $.process.open({ argv: ["node", script], env });
  }
  return child;
}

/** Calls a method of the child. Gives nothing if that fails for any reason. */
export function ask<Name extends keyof Methods>(
  $: Engine,
  method: Name,
  params: Parameters<Methods[Name]>[1],
): Promise<Awaited<ReturnType<Methods[Name]>> | undefined> {
  // One at a time and in order, so that a reset always lands between the results it separates.
  const reply = queue.then(() => exchange($, JSON.stringify({ method, params }))).catch(() => undefined);
  queue = reply;
  return reply as ReturnType<typeof ask<Name>>;
}

async function exchange($: Engine, request: string): Promise<unknown> {
  if (failures >= MAX_FAILURES && Date.now() - failedAt < PAUSE_MS) return undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const overrun = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error("the child hangs")), TIMEOUT_MS);
  });
  try {
    const reply = await Promise.race([roundTrip($, request), overrun]);
    failures = 0;
    return JSON.parse(reply).value;
  } catch (error) {
    failures += 1;
    failedAt = Date.now();
    await stopChild($);
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

async function roundTrip($: Engine, request: string): Promise<string> {
  const { token } = child ?? (await startChild($));
  await $.process.send({ token, text: `${request}\n` });
  let reply = "";
  while (!reply.endsWith("\n")) {
    const piece = await $.process.read({ token });
    if (piece.exit) throw new Error("the child exited");
    if (piece.stream === "stdout") reply += piece.text;
  }
  return reply;
}

async function stopChild($: Engine): Promise<void> {
  const token = child?.token;
  child = undefined;
  if (token === undefined) return;
  await $.process.signal({ token, signal: "SIGKILL" }).catch(() => {});
  await $.process.close({ token });
}
