// The command hook of Cosh-NG. The legacy Copilot Shell loads the same extension but cannot replace
// a result, so the manifest does not start the hook there. Cosh-NG reports no compaction, so context
// memory stays off.

import { placeOf, runCommandHook, type ToolEvent } from "../shared/command-hook.ts";

interface HookEvent extends ToolEvent {
  llm_request?: { config?: { tools?: object[] } };
}

/** Their results are files' text, instructions or the user's answers. */
const UNTOUCHED_TOOLS = /^(read_|edit$|write_file$|skill$|todo$|ask_user|save_memory$|\w*shell_evidence$)/;

runCommandHook<HookEvent>("cosh", async (event, bridge) => {
  const hookEventName = event.hook_event_name;
  const declared = event.llm_request?.config?.tools;
  if (hookEventName === "BeforeModel" && declared) {
    const tools = await bridge.beforeModel(placeOf(event), declared, bridge.shellRecovery());
    const isSmaller = tools && JSON.stringify(tools).length < JSON.stringify(declared).length;
    return isSmaller ? { hookSpecificOutput: { hookEventName, llm_request: { config: { tools } } } } : undefined;
  }
  if (hookEventName !== "PostToolUse" || UNTOUCHED_TOOLS.test(event.tool_name)) return undefined;
  const { view } = await bridge.postTool(placeOf(event), {
    tool_name: event.tool_name,
    arguments: event.tool_input,
    content: Object(event.tool_response).llmContent,
    capabilities: { recovery: bridge.shellRecovery() },
  });
  return view ? { hookSpecificOutput: { hookEventName, updatedToolResponse: view } } : undefined;
});
