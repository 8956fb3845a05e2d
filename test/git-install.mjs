// Installs the package from a git URL, as from a clean clone of the last commit. It builds a
// release and needs the package registries, so it runs apart from the other tests, in CI.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { CHECKOUT } from "./harness/isolate.mjs";

test("npm install -g --install-links git+file://… gives a working command and adapters", (t) => {
  const root = mkdtempSync(join(tmpdir(), "tokenless-git-"));
  t.after(() => rmSync(root, { recursive: true }));
  const home = join(root, "home");
  mkdirSync(home);
  const npmConfig = (key) => execFileSync("npm", ["config", "get", key], { encoding: "utf8" }).trim();
  // Only the toolchains and their caches come from the real HOME.
  const env = {
    CARGO_HOME: join(homedir(), ".cargo"),
    RUSTUP_HOME: join(homedir(), ".rustup"),
    CARGO_TARGET_DIR: join(CHECKOUT, "target"),
    npm_config_cache: npmConfig("cache"),
    npm_config_userconfig: npmConfig("userconfig"),
    ...process.env,
    HOME: home,
  };
  const run = (command, ...args) => execFileSync(command, args, { cwd: root, env, encoding: "utf8" });

  run(
    "npm",
    "install",
    "-g",
    "--install-links",
    "--prefix",
    root,
    `git+${pathToFileURL(CHECKOUT).href.replace(/\/$/, "")}`,
  );
  const tokenless = join(root, "bin/tokenless");
  run(tokenless, "install", "opencode");
  const report = JSON.parse(run(tokenless, "doctor", "opencode", "--json"));
  assert.deepEqual(report.self_test, { compress: "ok", store: "ok", retrieve: "ok" });
  assert.ok(report.hosts[0].enabled);
});
