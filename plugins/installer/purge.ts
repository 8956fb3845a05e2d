// `tokenless uninstall --purge`. It finds the stores without the addon, which may be gone, and
// removes only our own files: a setting may point at a folder that holds other things.

import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { parse } from "jsonc-parser";
import { adaptersDir } from "../shared/layout.ts";

/** A database with its log, its index and the copies of it that were set aside as corrupt. */
function databaseFiles(file: string): string[] {
  const name = basename(file);
  return (existsSync(dirname(file)) ? readdirSync(dirname(file)) : [])
    .filter((entry) => entry.startsWith(name) && /^(\.corrupt-[\d-]+?)?(-wal|-shm)?$/.test(entry.slice(name.length)))
    .map((entry) => join(dirname(file), entry));
}

export function purgeFiles(home: string, dryRun: boolean): void {
  const userFolder = join(home, ".tokenless");
  const configFile = join(userFolder, "config.json");
  const config = existsSync(configFile) ? parse(readFileSync(configFile, "utf8")) : {};
  const pathSetting = (key: string) =>
    [process.env[`TOKENLESS_${key.toUpperCase()}`], config?.[key]].find(
      (path) => typeof path === "string" && isAbsolute(path),
    );
  const databases = ["stash", "stats"].flatMap((name) => [
    join(userFolder, `${name}.db`),
    pathSetting(`${name}_db`) ?? join(pathSetting("data_dir") ?? userFolder, `${name}.db`),
  ]);

  const paths = new Set([adaptersDir(home), configFile, ...databases.flatMap(databaseFiles)]);
  for (const path of [...paths].filter(existsSync)) {
    if (!dryRun) rmSync(path, { recursive: true });
    console.log(`${dryRun ? "Would remove" : "Removed"} ${path}`);
  }
  if (!dryRun && existsSync(userFolder) && readdirSync(userFolder).length === 0) rmdirSync(userFolder);
}
