// The adapters folder in the user's home: a copy of the package's plugins, each linked back to it.

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import {
  adaptersDir,
  CATEGORIES_FILE,
  findPackage,
  homeDir,
  isPackage,
  LINK_FILE,
  type Link,
  readLink,
} from "../shared/layout.ts";
import { InstallError } from "./host.ts";

export const REINSTALL = "in a checkout of Tokenless: npm ci && npm pack && npm install -g ./tokenless-*.tgz";

export function requireHome(): string {
  const home = homeDir();
  if (home && fs.existsSync(home)) return home;
  const cause = home ? `the home folder ${home} does not exist` : "HOME is not set to an absolute path";
  throw new InstallError(cause, "export HOME=/your/home/folder");
}

/** The package's `dist` folder. The installer runs from there, or from its copy in the adapters folder. */
export function requirePackage(): string {
  const dist = [__dirname, findPackage(__dirname)].find(isPackage);
  if (dist) return dist;
  throw new InstallError("the tokenless package is no longer installed", REINSTALL);
}

/** Throws if the adapters folder holds another installer's files. */
export function checkOwnership(home: string): void {
  const folder = adaptersDir(home);
  if (!fs.existsSync(folder) || fs.existsSync(join(folder, LINK_FILE)) || fs.readdirSync(folder).length === 0) return;
  throw new InstallError(
    `${folder} belongs to another installer and was left alone`,
    "uninstall the other Tokenless or move that folder away, then run: tokenless install",
  );
}

const digest = (file: string) => createHash("sha256").update(fs.readFileSync(file)).digest("hex");

/** Brings the adapters folder up to date with the package. It enables nothing. */
export function copyAdapters(home: string, dist: string): void {
  checkOwnership(home);
  const folder = adaptersDir(home);
  fs.mkdirSync(dirname(folder), { recursive: true });
  // Running hosts load from this folder, so the new one is made beside it and swapped in.
  const work = fs.mkdtempSync(`${folder}.`);
  try {
    const staged = join(work, "new");
    fs.cpSync(join(dist, "adapters"), staged, { recursive: true });
    fs.copyFileSync(join(dist, "installer.cjs"), join(staged, "installer.cjs"));

    const categories = digest(join(staged, CATEGORIES_FILE));
    const current = join(folder, CATEGORIES_FILE);
    const isEdited = fs.existsSync(current) && digest(current) !== readLink(folder)?.categories;
    if (isEdited) fs.copyFileSync(current, join(staged, CATEGORIES_FILE));

    const link: Link = { dist, version: VERSION, node: process.execPath, categories };
    const plugins = fs.readdirSync(staged, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    for (const name of [".", ...plugins.map((entry) => entry.name)]) {
      fs.writeFileSync(join(staged, name, LINK_FILE), `${JSON.stringify(link, null, 2)}\n`);
    }
    if (fs.existsSync(folder)) fs.renameSync(folder, join(work, "old"));
    fs.renameSync(staged, folder);
  } finally {
    fs.rmSync(work, { recursive: true, force: true });
  }
}

/** What npm runs after installing the package. A project's own copy does not displace a working one. */
export function postinstall(): void {
  const home = requireHome();
  const dist = requirePackage();
  const linked = readLink(adaptersDir(home))?.dist;
  if (process.env.npm_config_global === "true" || linked === dist || !isPackage(linked)) copyAdapters(home, dist);
}
