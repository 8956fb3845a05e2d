// Facts about Claude Code's tools that the module, which has no Node, shares with the rest.

/** The tools whose results are data. The others return instructions or another model's words. */
export const HANDLED_TOOLS = /^(Bash|Read|Grep|Glob|Edit|MultiEdit|Write|NotebookEdit|mcp__.+)$/;

/** What the host shows in place of a result that it has saved to a file. */
export const PREVIEW = /^<persisted-output>\n.*<\/persisted-output>/s;
