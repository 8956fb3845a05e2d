// The package's JavaScript API.

import { loadAddon } from "./addon.js";
import { Client, type Options } from "./client.js";

export { type Attributed, type Options, type Reply, type Request, TokenlessError } from "./client.js";
export type * from "./protocol.js";

const addon = loadAddon(__dirname);

/** One engine, with its own settings and context memory. Keep it for as long as the conversations that it serves. */
export class Tokenless extends Client {
  constructor(options?: Options) {
    super(addon, options);
  }
}

/** The exact number of o200k tokens. */
export function countTokens(text: string): number {
  return addon.countTokens(text);
}

/** The hashes that a text quotes, for `visible_markers`. */
export function markersIn(text: string): string[] {
  return addon.markersIn(text);
}
