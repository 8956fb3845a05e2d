// The process that hosts the addon for the hooks module: one JSON request a line, one reply a
// line. It ends when the host closes its input.

import { createInterface } from "node:readline";
import type { Settings } from "../../native/node/js/protocol.ts";
import { Bridge, failOpen, type Place } from "../shared/bridge.ts";
import { HOST_ID, shrink } from "./results.ts";

interface Description {
  place: Place;
  name: string;
  description: string;
  canRetrieve: boolean;
}

const methods = {
  shrink,

  async reset(bridge: Bridge, place: Place): Promise<void> {
    await bridge.reset(place);
  },

  isPlainRetrieval(bridge: Bridge, input: { command?: unknown; dangerouslyDisableSandbox?: unknown }): boolean {
    return !input.dangerouslyDisableSandbox && bridge.isPlainRetrieval(input.command);
  },

  settings(bridge: Bridge, _: object): Settings {
    return bridge.runtime.client.settings();
  },

  async rewrite(bridge: Bridge, { place, input }: { place: Place; input: Record<string, unknown> }) {
    const result = await bridge.preTool(place, {
      tool_name: "Bash",
      arguments: input,
      command_field: "command",
      capabilities: { replace_arguments: true, block_and_suggest: false },
    });
    const { command } = Object(result?.arguments);
    return typeof command === "string" ? command : undefined;
  },

  async describe(bridge: Bridge, { place, canRetrieve, ...tool }: Description): Promise<string | undefined> {
    const recovery = canRetrieve ? bridge.shellRecovery() : { kind: "none" as const };
    const tools = await bridge.beforeModel(place, [{ ...tool, input_schema: { type: "object" } }], recovery);
    return tools?.[0]?.description;
  },
};

export type Methods = typeof methods;

const bridge = Bridge.open(HOST_ID);

const answer = failOpen((line: string): unknown => {
  const { method, params }: { method: keyof Methods; params: never } = JSON.parse(line);
  return bridge && methods[method](bridge, params);
});

createInterface({ input: process.stdin }).on("line", async (line) => {
  process.stdout.write(`${JSON.stringify({ value: await answer(line) })}\n`);
});
