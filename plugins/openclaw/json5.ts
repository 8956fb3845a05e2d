// Reading and editing JSON5 text in place. OpenClaw's own commands rewrite its config and drop the comments.

import { type ArrayNode, evaluate, type ObjectNode, parse, type ValueNode } from "@humanwhocodes/momoa";

/** A property's name, or in an array the string to look for. */
type Path = readonly string[];

const syntaxOf = (text: string) => parse(text, { mode: "json5", tokens: true });

/** Throws an error that has the `line` if the text is malformed. */
export function read(text: string): unknown {
  return evaluate(syntaxOf(text));
}

function entriesOf(node: ValueNode) {
  if (node.type === "Array") return node.elements.map((entry) => ({ key: evaluate(entry.value), entry }));
  const members = node.type === "Object" ? node.members : [];
  return members.map((entry) => ({
    key: entry.name.type === "Identifier" ? entry.name.name : entry.name.value,
    entry,
  }));
}

/** The entries along a path, as far as they exist, each with the object or array that holds it. */
function follow(root: ValueNode, path: Path) {
  const steps = [];
  let node = root;
  for (const key of path) {
    const entry = entriesOf(node).findLast((candidate) => candidate.key === key)?.entry;
    if (!entry) break;
    steps.push({ parent: node as ObjectNode | ArrayNode, entry });
    node = entry.value;
  }
  return { steps, node };
}

const splice = (text: string, from: number, to: number, insert = "") => text.slice(0, from) + insert + text.slice(to);

/** Puts an entry first in an object or array, on a line of its own where the others have theirs. */
function insert(text: string, node: ValueNode, entry: string): string {
  const at = node.loc.start.offset + 1;
  const [first] = entriesOf(node);
  if (!first) return splice(text, at, at, entry);
  const indent = /\r?\n[ \t]*$/.exec(text.slice(at, first.entry.loc.start.offset))?.[0] ?? "";
  return splice(text, at, at, `${indent}${entry},`);
}

/** Sets a property, and makes the objects above it. */
export function set(text: string, path: Path, value: unknown): string {
  const { steps, node } = follow(syntaxOf(text).body, path);
  const [key, ...below] = path.slice(steps.length);
  const json = JSON.stringify(below.reduceRight((inner, name) => ({ [name]: inner }), value));
  if (key === undefined) return splice(text, node.loc.start.offset, node.loc.end.offset, json);
  if (node.type !== "Object") throw new Error(`${path.slice(0, steps.length).join(".")} is not an object`);
  return insert(text, node, `${JSON.stringify(key)}: ${json}`);
}

/** Adds a string to an array that lacks it. */
export function include(text: string, path: Path, item: string): string {
  const { steps, node } = follow(syntaxOf(text).body, [...path, item]);
  if (steps.length > path.length) return text;
  return steps.length === path.length ? insert(text, node, JSON.stringify(item)) : set(text, path, [item]);
}

/** Removes a property or an array's string, and whatever held nothing else. */
export function remove(text: string, path: Path): string {
  const { body, tokens = [] } = syntaxOf(text);
  const { steps } = follow(body, path);
  if (steps.length < path.length) return text;
  const comments = tokens.filter(({ type }) => type.endsWith("Comment")).map(({ loc }) => loc.start.offset);
  const holdsMore = (node: ValueNode) =>
    entriesOf(node).length > 1 || comments.some((at) => at > node.loc.start.offset && at < node.loc.end.offset);
  const { parent, entry } = steps.findLast((step, depth) => depth === 0 || holdsMore(step.parent)) ?? {};
  if (!parent || !entry) return text;
  const { start, end } = entry.loc;
  const commas = tokens.filter(({ type }) => type === "Comma" || type === "RBrace" || type === "RBracket");
  const next = commas.find(({ loc }) => loc.start.offset >= end.offset);
  // The line break before it goes too, unless that ends a comment.
  const before = tokens.findLast(({ loc }) => loc.end.offset <= start.offset);
  const from = before && before.type !== "LineComment" ? before.loc.end.offset : start.offset;
  if (next?.type === "Comma") return splice(text, from, next.loc.end.offset);
  // The last entry takes the comma before it along.
  const previous = commas.findLast(({ loc }) => loc.end.offset <= start.offset);
  const rest = splice(text, from, end.offset);
  const hasComma = previous && entriesOf(parent).length > 1;
  return hasComma ? splice(rest, previous.loc.start.offset, previous.loc.end.offset) : rest;
}
