// A stdio MCP server with two tools: `rows` returns indented JSON, `fail` the same as an error.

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
  "tools/call": ({ name, arguments: { count = 20 } = {} }) => ({
    content: [{ type: "text", text: mcpRows(count) }],
    isError: name === "fail",
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
