// Qwen Code's command hook. The host can neither replace a result nor rewrite a command, so all that
// it gets is the note on an environment failure.

import { addNote, runCommandHook, type ToolEvent } from "../shared/command-hook.ts";

/** The host's report of a command. The labels before the output repeat the command line. */
const REPORT = /^Directory: .*\nOutput: ([\s\S]*)\nError: .*\nExit Code: (\d+)\n/m;

runCommandHook<ToolEvent>("qwencode", async (event, bridge) => {
  if (event.hook_event_name !== "PostToolUseFailure" || event.tool_name !== "run_shell_command") return undefined;
  const [, output, code] = REPORT.exec(event.error ?? "") ?? [];
  return output === undefined ? undefined : addNote(event, bridge, output, Number(code));
});
