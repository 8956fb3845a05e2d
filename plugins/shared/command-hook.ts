// The entry of every command hook: one JSON event on stdin, at most one JSON reply on stdout, and
// exit status 0 whatever happens. Saying nothing leaves the host with its original result.

import { readFileSync } from "node:fs";
import { Bridge, failOpen, type Place } from "./bridge.ts";

/** Turns a host's event into its reply. It may throw on an event that it does not expect. */
export type HookHandler<Event> = (event: Event, bridge: Bridge) => Promise<object | undefined>;

export function runCommandHook<Event>(host: string, handle: HookHandler<Event>): void {
  const bridge = Bridge.open(host);
  // The host must not find the pipe closed.
  if (!bridge) return void failOpen(() => readFileSync(0))();
  const { addon, client } = bridge.runtime;
  const answer = failOpen(async () => {
    client.warmUp();
    const event = addon.readEvent();
    return event && JSON.stringify(await handle(JSON.parse(event), bridge));
  });
  void answer().then((reply) => addon.finish(reply ?? ""));
}

/** The fields that the hosts' tool events share. */
export interface ToolEvent {
  hook_event_name: string;
  session_id?: string;
  agent_id?: string;
  cwd?: string;
  tool_use_id?: string;
  tool_name: string;
  tool_input: Record<string, unknown>;
  tool_response?: unknown;
  error?: string;
}

export function placeOf(event: ToolEvent): Place {
  return { session_id: event.session_id, context_id: event.agent_id, tool_use_id: event.tool_use_id };
}

/** The reply for a command whose output cannot be replaced: a note on its failure, if one helps. */
export async function addNote(
  event: ToolEvent,
  bridge: Bridge,
  output: string,
  exitCode?: number,
): Promise<object | undefined> {
  const { note } = await bridge.postTool(placeOf(event), {
    tool_name: event.tool_name,
    arguments: event.tool_input,
    content: output,
    status: exitCode ? "error" : "success",
    exit_code: exitCode,
    capabilities: { replace_output: false, recovery: { kind: "none" } },
  });
  return note ? { hookSpecificOutput: { hookEventName: event.hook_event_name, additionalContext: note } } : undefined;
}
