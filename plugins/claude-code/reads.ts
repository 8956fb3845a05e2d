// When Claude Code reloads a conversation, it counts a file whose Read was shortened as unread, and
// refuses to write it. The model did read it, so the refusal would cost a turn for nothing. This
// applies the host's own test instead: the Read is in the conversation and the file has not changed since.

import type { Engine } from "./engine.ts";

const STORE_KEY = "shortenedReads";
/** Shared by all sessions. An entry that drops out costs its agent one more Read. */
const MAX_ENTRIES = 1000;

/** A Read's call id, and when it started. */
type Entry = [id: string, startedAt: number];

export const UNREAD_ERROR = "File has not been read yet";

async function entries($: Engine): Promise<Entry[]> {
  return ((await $.store.get(STORE_KEY)) ?? []) as Entry[];
}

export async function noteShortenedRead($: Engine, id: string, startedAt: number): Promise<void> {
  await $.store.set(STORE_KEY, [...(await entries($)), [id, startedAt]].slice(-MAX_ENTRIES));
}

/** Repeats the model's last Read of a file, out of its sight, if that still holds. Tells whether it did. */
export async function restoreRead($: Engine, path: string): Promise<boolean> {
  const rows = await $.session.messages();
  const read = rows
    .flatMap(({ toolUses }) => toolUses)
    .findLast(({ tool, input, isError }) => tool === "Read" && input.file_path === path && !isError);
  const startedAt = read && new Map(await entries($)).get(read.tool_use_id);
  if (!read || !startedAt || (await $.fs.stat(path)).mtimeMs > startedAt) return false;
  await $.tool.call({ ...read.input, tool: "Read" });
  return true;
}
