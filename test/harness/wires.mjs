// The model APIs that the mock speaks. `read` takes the tools and tool results from a request;
// `write` renders a reply (`{ text?, calls, inputTokens }`) as a stream of server-sent events, or
// as one object where the request asks for no stream.

import { randomUUID } from "node:crypto";

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((block) => block.text ?? "").join("\n");

const anthropic = {
  path: "/v1/messages",
  read(body) {
    const results = body.messages
      .flatMap(({ content }) => (Array.isArray(content) ? content : []))
      .filter((block) => block.type === "tool_result")
      .map((block) => [block.tool_use_id, { text: textOf(block.content), isError: block.is_error === true }]);
    return { tools: body.tools ?? [], results: new Map(results) };
  },
  write({ text, calls, inputTokens }, body) {
    const blocks = calls.map(({ id, name, input }) => [
      { type: "tool_use", id, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]);
    if (text)
      blocks.unshift([
        { type: "text", text: "" },
        { type: "text_delta", text },
      ]);
    const usage = { input_tokens: inputTokens, output_tokens: 5 };
    const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model: body.model };
    return [
      { type: "message_start", message: { ...message, content: [], usage } },
      ...blocks.flatMap(([block, delta], index) => [
        { type: "content_block_start", index, content_block: block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ]
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
      .join("");
  },
};

const openaiChat = {
  path: "/chat/completions",
  read(body) {
    const results = body.messages
      .filter(({ role }) => role === "tool")
      .map((message) => [message.tool_call_id, { text: textOf(message.content), isError: false }]);
    return { tools: (body.tools ?? []).map((tool) => tool.function), results: new Map(results) };
  },
  write({ text, calls, inputTokens }, body) {
    const toolCalls = calls.map(({ id, name, input }, index) => ({
      index,
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    const delta = { role: "assistant", content: text, tool_calls: calls.length ? toolCalls : undefined };
    const usage = { prompt_tokens: inputTokens, completion_tokens: 5, total_tokens: inputTokens + 5 };
    const chunk = { id: randomUUID(), object: "chat.completion.chunk", created: 1, model: body.model };
    const end = { index: 0, finish_reason: calls.length ? "tool_calls" : "stop" };
    if (!body.stream) return { ...chunk, object: "chat.completion", choices: [{ ...end, message: delta }], usage };
    return [
      JSON.stringify({ ...chunk, choices: [{ index: 0, delta }] }),
      JSON.stringify({ ...chunk, choices: [{ ...end, delta: {} }], usage }),
      "[DONE]",
    ]
      .map((data) => `data: ${data}\n\n`)
      .join("");
  },
};

/** A call's name may be `namespace.name`. An input that is a string makes it a call of a free-form tool. */
const openaiResponses = {
  path: "/responses",
  read(body) {
    const results = body.input
      .filter(({ type }) => type?.endsWith("_call_output"))
      .map((item) => [item.call_id, { text: textOf(item.output), isError: false }]);
    const added = body.input.filter(({ type }) => type === "additional_tools").flatMap(({ tools }) => tools);
    return { tools: [...(body.tools ?? []), ...added], results: new Map(results) };
  },
  write({ text, calls, inputTokens }) {
    const items = calls.map(({ id, name, input }) => {
      const [tool, namespace] = name.split(".").reverse();
      return typeof input === "string"
        ? { type: "custom_tool_call", call_id: id, name, input }
        : { type: "function_call", call_id: id, name: tool, namespace, arguments: JSON.stringify(input) };
    });
    if (text) items.unshift({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });
    const usage = { input_tokens: inputTokens, output_tokens: 5, total_tokens: inputTokens + 5 };
    const id = randomUUID();
    return [
      { type: "response.created", response: { id } },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { id, usage } },
    ]
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
      .join("");
  },
};

export const WIRES = [anthropic, openaiChat, openaiResponses];
