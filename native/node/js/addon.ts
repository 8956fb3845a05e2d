// The native addon: what it exports, and how it is found.

import { existsSync } from "node:fs";
import { join } from "node:path";

export interface Answer {
  json: string;
  output?: string;
}

export interface Engine {
  /** A `ContentOrigin`, as JSON. */
  originOf(tool: string): string;
  /** The `Settings` in force, as JSON. */
  settings(): string;
  /** A `Health`, as JSON. */
  health(): string;
  /** Gets ready for the first call on another thread, for a process that lives for one result. */
  warmUp(): void;
  run(request: string, content?: string): Answer;
  spawn(request: string, content?: string): Promise<Answer>;
  /** An operation on a text by itself. */
  convert(request: string, text: string): Promise<Answer>;
}

export interface Addon {
  /** The whole command line. It does its own input and output, and returns the exit code. */
  main(args: string[]): number;
  version(): string;
  /** Waits for the statistics that are still being written. */
  settle(): void;
  /** All of standard input, unless it is too large or not UTF-8. */
  readEvent(): string | null;
  /** Prints a hook's reply and ends the process. */
  finish(reply: string): never;
  countTokens(text: string): number;
  /** Whether a shell line is one bare `tokenless retrieve HASH`, and so safe to approve unasked. */
  isPlainRetrieval(line: string): boolean;
  markersIn(text: string): string[];
  Engine: new (options: string) => Engine;
}

/** The addon's file name for this machine. */
export function addonName(): string {
  const machine = process.arch === "arm64" ? "aarch64" : "x86_64";
  // Debian and others can have musl's loader installed beside their own.
  const glibc = ["/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1"];
  const musl =
    process.platform === "linux" &&
    existsSync(`/lib/ld-musl-${machine}.so.1`) &&
    (existsSync("/etc/alpine-release") || !glibc.some((loader) => existsSync(loader)));
  return `tokenless.${process.platform}-${process.arch}${musl ? "-musl" : ""}.node`;
}

export function loadAddon(folder: string): Addon {
  const path = join(folder, addonName());
  if (!existsSync(path)) {
    throw new Error(
      `this package has no addon for ${process.platform}-${process.arch} (${path} is missing); ` +
        "build the package on this machine with `npm ci && npm pack`, which needs Rust",
    );
  }
  const module = { exports: {} };
  process.dlopen(module, path);
  return module.exports as Addon;
}
