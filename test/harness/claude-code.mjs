// Drives the real Claude Code against the mock model.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { call } from "./model.mjs";
import { pinnedBin } from "./pins.mjs";
import { Sandbox } from "./sandbox.mjs";
import { cargoBin, MCP_SERVER } from "./workload.mjs";

export const MCP_ARGS = [
  "--mcp-config",
  JSON.stringify({ mcpServers: { demo: { command: "node", args: [MCP_SERVER] } } }),
];

export const bash = (id, command) => call(id, "Bash", { command });

/** The ids of the calls that a run's report lists as refused, or as needing a prompt. */
export const deniedIn = (report) => report.permission_denials.map((denial) => denial.tool_use_id);

export class ClaudeCode {
  /** @param options.pin which release to run; the other options are the sandbox's */
  static async start(t, { pin = "claude-code", path = [], env, ...options } = {}) {
    const claude = new ClaudeCode();
    claude.box = new Sandbox(t, { ...options, path: [...path, pinnedBin(pin), cargoBin()] });
    claude.model = await claude.box.model();
    claude.model.isErrand = ({ tools, body }) =>
      tools.length === 0 || JSON.stringify(body.messages.slice(-2)).includes("create a detailed summary");
    Object.assign(claude.box.env, {
      ANTHROPIC_BASE_URL: claude.model.url,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      ...env,
    });
    claude.settings = join(claude.box.home, ".claude/settings.json");
    // The mode that prompts for whatever no rule allows. Headless, a prompt becomes an error result.
    claude.mode = ["--permission-mode", pin === "claude-code-old" ? "default" : "manual"];
    return claude;
  }

  /** The same, with Tokenless enabled as a user would do it. */
  static async installed(t, options) {
    const claude = await ClaudeCode.start(t, options);
    await claude.box.tokenless("install", "claude-code");
    return claude;
  }

  /** Sets the project's permission rules: `{ allow, ask, deny }`. */
  permit(permissions) {
    this.box.write(".claude/settings.local.json", { permissions });
  }

  /** One headless run in which the model takes these steps. Gives the host's JSON report. */
  async run(steps, args = [], options = {}) {
    this.model.script(...steps);
    const all = ["-p", "do the task", ...this.mode, "--output-format", "json", ...args];
    return JSON.parse(await this.box.ok("claude", all, options));
  }

  /** One process that takes several prompts or slash commands: `say(prompt, ...steps)`, then `end()`. */
  session(args = []) {
    const formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
    const child = this.box.spawn("claude", ["-p", ...this.mode, ...formats, ...args], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const send = async (message, replyType) => {
      child.stdin.write(`${JSON.stringify(message)}\n`);
      for (;;) {
        const { value, done } = await lines.next();
        assert.ok(!done, "Claude Code exited in the middle of a turn");
        const event = JSON.parse(value);
        if (event.type === replyType) return event;
      }
    };
    return {
      pid: child.pid,
      say: async (content, ...steps) => {
        this.model.script(...steps);
        const prompt = randomUUID();
        return {
          prompt,
          ...(await send({ type: "user", uuid: prompt, message: { role: "user", content } }, "result")),
        };
      },
      /** A request of the SDK's, such as an editor sends. */
      control: (request) => send({ type: "control_request", request_id: randomUUID(), request }, "control_response"),
      end: async () => {
        child.stdin.end();
        await once(child, "exit");
      },
    };
  }

  /** The interactive program in a terminal: `press(...keys)` in tmux's names, and `waitFor(pattern)` on its screen. */
  async terminal() {
    const { box } = this;
    box.write(join(box.home, ".claude.json"), {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: ["dummy"], rejected: [] },
      projects: { [box.project]: { hasTrustDialogAccepted: true } },
    });
    const socket = ["-S", join(box.root, "tmux")];
    const tmux = (...args) => box.ok("tmux", [...socket, ...args]);
    await tmux("new-session", "-d", "-x", "120", "-y", "60", "claude", ...this.mode);
    // Asked to leave, the host would go on writing to the HOME that is about to be removed.
    const pid = Number(await tmux("display-message", "-p", "#{pane_pid}"));
    box.beforeRemoval(async () => {
      process.kill(pid, "SIGKILL");
      await box.run("tmux", [...socket, "kill-server"]);
    });
    const waitFor = async (pattern) => {
      let screen = "";
      for (let tries = 0; tries < 600 && !pattern.test(screen); tries++) {
        await setTimeout(100);
        screen = await tmux("capture-pane", "-p");
      }
      assert.match(screen, pattern);
    };
    const press = (...keys) => tmux("send-keys", ...keys);
    const type = async (text) => {
      await press("C-u", text);
      await waitFor(new RegExp(`❯.${text}`));
      await press("Enter");
    };
    await waitFor(/❯/);
    return { press, type, waitFor };
  }
}
