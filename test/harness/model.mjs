// A scripted model on loopback. It answers each agent request with the script's next step and
// keeps every request, so that a test can read exactly what a host showed the model.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { WIRES } from "./wires.mjs";

/** A step that calls a tool. The test reads the outcome with `model.result(id)`. */
export const call = (id, name, input = {}) => ({ id, name, input });

/**
 * A step is a `call(...)`, an array of calls made in one turn, a string (a final answer),
 * `{ calls?, text?, inputTokens? }`, or a function of the model that returns one of these.
 */
function toReply(step) {
  if (typeof step === "string") return { text: step, calls: [], inputTokens: 100 };
  if (Array.isArray(step)) return { calls: step, inputTokens: 100 };
  if (step.name) return { calls: [step], inputTokens: 100 };
  return { calls: [], inputTokens: 100, ...step };
}

export class MockModel {
  /** Every agent request: `{ body, tools, results, receivedAt }`. */
  requests = [];
  /** Tells a host's own errands (titles, summaries) from the agent's requests. They take no step. */
  isErrand = (request) => request.tools.length === 0;
  #steps = [];
  #failure;
  #server = createServer((request, response) => {
    this.#answer(request, response).catch((error) => {
      this.#failure ??= error;
      response.writeHead(400).end(String(error));
    });
  });

  static async start() {
    const model = new MockModel();
    await new Promise((resolve) => model.#server.listen(0, "127.0.0.1", resolve));
    return model;
  }

  get url() {
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** Queues steps. Once they run out, the model answers "done". */
  script(...steps) {
    this.#steps.push(...steps);
  }

  /** The result of a call as the model first read it: `{ text, isError }`. */
  outcome(id) {
    if (this.#failure) throw this.#failure;
    const request = this.requests.find(({ results }) => results.has(id));
    if (!request) throw new Error(`the model never saw a result for the call "${id}"`);
    return request.results.get(id);
  }

  /** The text of a call's result as the model first read it. */
  result(id) {
    return this.outcome(id).text;
  }

  close() {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  async #answer(incoming, response) {
    const path = new URL(incoming.url, this.url).pathname;
    const wire = WIRES.find((candidate) => path.endsWith(candidate.path));
    if (incoming.method !== "POST" || !wire) return void response.writeHead(404).end("{}");

    const receivedAt = performance.now();
    const body = await json(incoming);
    const request = { body, receivedAt, ...wire.read(body) };
    let step = "A summary of the conversation.";
    if (!this.isErrand(request)) {
      this.requests.push(request);
      step = this.#steps.shift() ?? "done";
      if (typeof step === "function") step = await step(this);
    }
    const reply = wire.write(toReply(step), body);
    const isStream = typeof reply === "string";
    response.writeHead(200, { "content-type": isStream ? "text/event-stream" : "application/json" });
    response.end(isStream ? reply : JSON.stringify(reply));
  }
}
