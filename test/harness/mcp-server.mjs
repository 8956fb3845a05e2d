// A stdio MCP server with two tools: `rows` returns indented JSON, `fail` the same as an error.
// The arguments `text` and `structured` set the JSON and add its structured twin.

import { createInterface } from "node:readline";
import { mcpRows } from "./workload.mjs";

const inputSchema = { type: "object", properties: { count: { type: "number" } } };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "demo", version: "1.0.0" },
  }),
  "tools/list": () => ({
    tools: [
      { name: "rows", description: "Lists **all**   the rows.\n\n\n\nThey come in   **id order**.", inputSchema },
      { name: "fail", description: "Fails.", inputSchema },
    ],
  }),
  "tools/call": ({ name, arguments: { count = 20, text = mcpRows(count), structured } = {} }) => ({
    content: [{ type: "text", text: structured ? `{"rows": ${text}}` : text }],
    structuredContent: structured ? { rows: JSON.parse(text) } : undefined,
    isError: name === "fail",
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
