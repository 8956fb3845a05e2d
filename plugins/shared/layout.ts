// Where things are installed, and how an adapter finds the package again.
//
// Hosts run an adapter from the adapters folder or from a cached copy of their own, so an adapter
// holds no addon. Each one carries a link file that names the package's `dist` folder instead.

import { accessSync, constants, existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, normalize, sep } from "node:path";

export const LINK_FILE = "tokenless-link.json";
export const RUNTIME_FILE = "runtime.cjs";
export const CATEGORIES_FILE = "tool_categories.json";

export interface Link {
  /** The package's `dist` folder. */
  dist: string;
  version: string;
  /** The Node that installed the adapters, for hosts that have none on their PATH. */
  node: string;
  /** Digest of the tool categories as shipped, which tells an edited copy from an old one. */
  categories: string;
}

/** The home folder as the environment gives it, which is also where the core looks. */
export function homeDir(): string | undefined {
  const home = process.env[process.platform === "win32" ? "USERPROFILE" : "HOME"];
  return home && isAbsolute(home) ? home : undefined;
}

export function adaptersDir(home: string): string {
  return join(home, ".local", "share", "anolisa", "adapters", "tokenless");
}

export function readLink(folder: string): Link | undefined {
  try {
    const link: Link = JSON.parse(readFileSync(join(folder, LINK_FILE), "utf8"));
    return isAbsolute(link.dist) ? link : undefined;
  } catch {
    return undefined;
  }
}

export function isPackage(dist: string | undefined): dist is string {
  return dist !== undefined && existsSync(join(dist, RUNTIME_FILE));
}

/** The first executable of that name on PATH. Relative entries depend on the folder, so they do not count. */
export function findOnPath(name: string): string | undefined {
  const suffixes = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  // Joining every entry of a long PATH would cost a hook more than looking in them.
  const found = (process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .flatMap((folder) => suffixes.map((suffix) => folder + sep + name + suffix))
    .find(isExecutable);
  return found && normalize(found);
}

function isExecutable(file: string): boolean {
  try {
    // Only a folder has a `.` in it. A first `stat` would cost a hook half a millisecond.
    if (!existsSync(file) || (process.platform !== "win32" && existsSync(`${file}/.`))) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The `dist` folder behind the `tokenless` on PATH, if that command is this package's. */
export function packageOnPath(): string | undefined {
  const command = findOnPath("tokenless");
  if (!command) return undefined;
  // On Windows npm writes a script beside `node_modules` where it would otherwise make a symlink.
  const besideShim = join(dirname(command), "node_modules", "tokenless", "dist");
  return [dirname(realpathSync.native(command)), besideShim].find(isPackage);
}

/**
 * The `dist` folder that serves the adapter in `pluginDir`. The adapters folder's link comes
 * first because an upgrade renews it, while a host's cached copy keeps the link it was made with.
 */
export function findPackage(pluginDir: string): string | undefined {
  const home = homeDir();
  for (const folder of home ? [adaptersDir(home), pluginDir] : [pluginDir]) {
    const dist = readLink(folder)?.dist;
    if (isPackage(dist)) return dist;
  }
  return packageOnPath();
}
