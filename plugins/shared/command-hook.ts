// The entry of every command hook: one JSON event on stdin, at most one JSON reply on stdout, and
// exit status 0 whatever happens. Saying nothing leaves the host with its original result.

import { isUtf8 } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { Bridge, failOpen, MAX_INPUT_BYTES } from "./bridge.ts";

/** Turns a host's event into its reply. It may throw on an event that it does not expect. */
export type HookHandler<Event> = (event: Event, bridge: Bridge) => Promise<object | undefined>;

export function runCommandHook<Event>(host: string, handle: HookHandler<Event>): void {
  const answer = failOpen(async () => {
    // Plain descriptors, because setting up Node's streams takes longer than the whole job.
    const input = readFileSync(0);
    if (input.length > MAX_INPUT_BYTES || !isUtf8(input)) return;
    const bridge = Bridge.open(host);
    const reply = bridge && (await handle(JSON.parse(input.toString()), bridge));
    if (reply) writeFileSync(1, JSON.stringify(reply));
  });
  void answer();
}
