// What each OpenCode session's model still holds. Undo and pruning raise no event that a plugin can
// rely on, but the whole history passes by before each request, so memory is checked against that.

interface Part {
  callID?: string;
  tool?: string;
  text?: string;
  state?: {
    input?: unknown;
    output?: string;
    error?: string;
    metadata?: { truncated?: boolean };
    time?: { compacted?: number };
  };
}

export interface Message {
  info: { sessionID: string; role: string; agent?: string; tools?: Record<string, boolean> };
  parts: Part[];
}

export class History {
  /** Counts model requests. Results with the same count belong to one turn of the model. */
  step = 0;
  /** The latest prompt, which names the agent and may switch tools off. */
  prompt: Message["info"] | undefined;
  /** The length of each result that memory knows of; none for MCP results, which the host reshapes. */
  readonly #delivered = new Map<string, number | undefined>();

  delivered(callId: string, length: number | undefined): void {
    this.#delivered.set(callId, length);
  }

  /** Takes in the next request. False if it lacks a result, or shows it otherwise than it was delivered. */
  advance(messages: Message[]): boolean {
    this.step += 1;
    this.prompt = messages.findLast(({ info }) => info.role === "user")?.info;
    const intact = new Set<string>();
    for (const { callID, state } of messages.flatMap(({ parts }) => parts)) {
      if (callID === undefined || !this.#delivered.has(callID)) continue;
      if (state?.output === undefined || state.time?.compacted) continue;
      const length = this.#delivered.get(callID);
      if (length === undefined ? !state.metadata?.truncated : state.output.length === length) intact.add(callID);
    }
    if (intact.size === this.#delivered.size) return true;
    this.#delivered.clear();
    return false;
  }
}
