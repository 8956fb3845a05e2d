// Our entry in the lists under `plugins` in Hermes's `config.yaml`, edited line by line. Hermes's
// own commands drop the file's comments and replace a file that they cannot parse, and a YAML
// library would write every other value anew.

export const PLUGIN = "tokenless";

const isFiller = (line: string) => /^\s*(#|$)/.test(line);
const indentOf = (line: string) => /^ */.exec(line)?.[0] ?? "";
const isOurs = (item: string) => item.trim().replace(/^(["'])(.*)\1$/, "$2") === PLUGIN;

/** The numbers of the lines that belong to the key at `at`. A list's items may stand level with their key. */
function linesBelow(lines: string[], at: number): number[] {
  const indent = indentOf(lines[at] ?? "");
  const below: number[] = [];
  for (const [number, line] of lines.entries()) {
    if (number <= at || isFiller(line)) continue;
    if (!line.startsWith(`${indent} `) && !line.startsWith(`${indent}- `)) break;
    below.push(number);
  }
  return below;
}

/** Edits `lines` in place. False if they are laid out in a way that this does not know. */
function edit(lines: string[], list: string, isListed: boolean): boolean {
  let top = lines.findIndex((line) => /^["']?plugins["']?\s*:/.test(line));
  if (top < 0 && !isListed) return true;
  if (top < 0) top = lines.push("plugins:") - 1;
  if (isListed && lines[top] === "plugins: {}") lines[top] = "plugins:";
  if (!/^plugins:\s*(#|$)/.test(lines[top] ?? "")) return false;

  const members = linesBelow(lines, top);
  const indent = indentOf(lines[members[0] ?? -1] ?? "  ");
  const key = `${indent}${list}:`;
  const at = members.find((number) => lines[number]?.startsWith(key));
  if (at === undefined) {
    if (isListed) lines.splice(top + 1, 0, key, `${indent}  - ${PLUGIN}`);
    return true;
  }

  const value = lines[at]?.slice(key.length) ?? "";
  if (!isFiller(value)) {
    const [, before, inside, after] = /^(\s*\[)([^\]]*)(\].*)$/.exec(value) ?? [];
    if (inside === undefined) return false;
    const items = inside.split(",").filter((item) => item.trim());
    if (items.some(isOurs) === isListed) return true;
    const edited = isListed ? [...items, ` ${PLUGIN}`] : items.filter((item) => !isOurs(item));
    lines[at] = key + before + edited.join(",").trim() + after;
    return true;
  }

  const items = linesBelow(lines, at);
  const ours = items.find((number) => isOurs(/^\s*- ([^#]*)/.exec(lines[number] ?? "")?.[1] ?? ""));
  if (isListed && ours === undefined) {
    lines.splice(at + 1, 0, `${indentOf(lines[items[0] ?? at] ?? "")}- ${PLUGIN}`);
  } else if (!isListed && ours !== undefined) {
    lines.splice(ours, 1);
    // Keys that held nothing else go too.
    if (items.length === 1) lines.splice(at, 1);
    if (members.length === 2 && items.length === 1) lines.splice(top, 1);
  }
  return true;
}

/** The config with the plugin in or out of a list, or nothing if its layout is unknown. */
export function withListing(config: string, list: "enabled" | "disabled", isListed: boolean): string | undefined {
  const bom = config.startsWith("\uFEFF") ? "\uFEFF" : "";
  const lines = config.slice(bom.length).split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  const before = lines.join("\n");
  if (!edit(lines, list, isListed)) return undefined;
  const newline = config.includes("\r\n") ? "\r\n" : "\n";
  return lines.join("\n") === before ? config : bom + lines.map((line) => line + newline).join("");
}
