// The `tokenless_retrieve` tool of in-process hosts. It serves only the markers that a
// conversation was shown, so one conversation cannot read another's results.

import type { Recovery } from "../../native/node/js/protocol.ts";
import type { Bridge, Place } from "./bridge.ts";

const MAX_CONVERSATIONS = 1000;

/** Stores a conversation's state, and drops the least recently stored once a long-lived host has too many. */
export function keepRecent<State>(states: Map<string, State>, conversation: string, state: State): void {
  states.delete(conversation);
  states.set(conversation, state);
  const [oldest] = states.keys();
  if (oldest !== undefined && states.size > MAX_CONVERSATIONS) states.delete(oldest);
}

export interface RetrieveArguments {
  hash?: unknown;
  lines?: string;
  grep?: string;
  path?: string;
}

export class RetrieveTool {
  static readonly toolName = "tokenless_retrieve";
  static readonly recovery: Recovery = { kind: "tool", name: RetrieveTool.toolName };
  // Every request carries this definition, so it is as short as it can be.
  static readonly description = "Get the original behind a <<tokenless:HASH>> marker";
  static readonly parameters = {
    type: "object",
    properties: {
      hash: { type: "string" },
      lines: { type: "string", description: "A-B" },
      grep: { type: "string", description: "Regex" },
      path: { type: "string", description: "JSONPath" },
    },
    required: ["hash"],
  } as const;

  readonly #bridge: Bridge;
  readonly #maxChars: number;
  readonly #shown = new Map<string, Set<string>>();
  readonly #shownToAll = new Set<string>();

  /** @param maxChars the longest result that the host shows whole; longer originals are paged */
  constructor(bridge: Bridge, maxChars: number) {
    this.#bridge = bridge;
    this.#maxChars = maxChars;
  }

  /** Records the markers in text that a conversation sees: each view, and its history after a restart. */
  noteShown(conversation: string, text: string): void {
    if (!text.includes("tokenless")) return;
    const markers = this.#shown.get(conversation) ?? new Set();
    for (const marker of this.#bridge.runtime.addon.markersIn(text)) markers.add(marker);
    keepRecent(this.#shown, conversation, markers);
  }

  /** Records the markers in tool definitions, which every conversation sees. */
  noteShownToAll(text: string): void {
    for (const marker of this.#bridge.runtime.addon.markersIn(text)) this.#shownToAll.add(marker);
  }

  /** The text for the model: the original, or the reason why it cannot be had. */
  async run(conversation: string, place: Place, args: RetrieveArguments): Promise<{ text: string; isError: boolean }> {
    try {
      const { payload } = await this.#bridge.runtime.client.retrieve(this.#bridge.attribute(place), {
        hash_or_marker: String(args.hash ?? ""),
        visible_markers: [...this.#shownToAll, ...(this.#shown.get(conversation) ?? [])],
        // Models fill the selectors that they do not want with empty strings.
        ...(args.lines && { lines: args.lines }),
        ...(args.grep && { grep: args.grep }),
        ...(args.path && { path: args.path }),
        max_chars: this.#maxChars,
      });
      return { text: payload, isError: false };
    } catch (error) {
      return { text: `Cannot retrieve: ${error instanceof Error ? error.message : error}`, isError: true };
    }
  }
}
