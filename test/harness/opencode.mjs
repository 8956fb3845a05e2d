// Drives the real OpenCode against the mock model.

import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { call } from "./model.mjs";
import { pinnedBin } from "./pins.mjs";
import { Sandbox } from "./sandbox.mjs";
import { cargoBin, MCP_SERVER } from "./workload.mjs";

export const MCP_CONFIG = { mcp: { demo: { type: "local", command: ["node", MCP_SERVER] } } };

export const bash = (id, command) => call(id, "bash", { command, description: "d" });

export class OpenCode {
  /** @param options.config more of `opencode.json`; the other options are the sandbox's */
  static async start(t, { config, env, ...options } = {}) {
    const opencode = new OpenCode();
    const switches = ["MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"];
    const offline = Object.fromEntries(switches.map((name) => [`OPENCODE_DISABLE_${name}`, "1"]));
    const box = new Sandbox(t, { ...options, path: [pinnedBin("opencode"), cargoBin()], env: { ...offline, ...env } });
    const model = await box.model();
    const folder = join(box.home, ".config/opencode");

    // With a plugin present, the host installs this package unless it seems to be there already.
    const manifest = { dependencies: { "@opencode-ai/plugin": "*" } };
    box.write(join(folder, "package.json"), manifest);
    box.write(join(folder, "package-lock.json"), { packages: { "": manifest } });
    box.write(join(folder, "node_modules/.keep"), "");
    const mock = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${model.url}/v1`, apiKey: "dummy" },
      models: { m: { limit: { context: 200_000, output: 8000 } } },
    };
    box.write(join(folder, "opencode.json"), { model: "mock/m", provider: { mock }, snapshot: false, ...config });
    return Object.assign(opencode, { box, model, folder });
  }

  /** The same, with Tokenless enabled as a user would do it. */
  static async installed(t, options) {
    const opencode = await OpenCode.start(t, options);
    await opencode.box.tokenless("install", "opencode");
    return opencode;
  }

  /** One headless run in which the model takes these steps. */
  run(steps, args = []) {
    this.model.script(...steps);
    return this.box.run("opencode", ["run", "--title", "t", ...args, "do the task"]).then((result) => {
      assert.equal(result.status, 0, result.stderr);
      return result;
    });
  }

  /** One server process for several sessions and turns. Gives `post(path, body)` and `say(id, ...steps)`. */
  async serve() {
    const child = this.box.spawn("opencode", ["serve", "--hostname", "127.0.0.1", "--port", "0"]);
    let url;
    for await (const line of createInterface({ input: child.stdout })) {
      url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
      if (url) break;
    }
    const post = async (path, body = {}) => {
      const headers = { "content-type": "application/json" };
      const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
      const text = await response.text();
      assert.ok(response.ok, text);
      return JSON.parse(text);
    };
    const say = (session, ...steps) => {
      this.model.script(...steps);
      return post(`/session/${session}/message`, { parts: [{ type: "text", text: "go on" }] });
    };
    return { post, say };
  }
}
