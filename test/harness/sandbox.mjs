// A scratch machine for one test: its own HOME (with a space in it), a project folder, the
// installed package on PATH, and an environment that inherits nothing.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { MockModel } from "./model.mjs";

/** What `test/run.mjs` prepared: the packed tarball, and a prefix where it is installed globally. */
export const { TOKENLESS_TEST_TARBALL: TARBALL, TOKENLESS_TEST_PREFIX: PREFIX } = process.env;

export class Sandbox {
  #cleanups = [];

  /**
   * @param t the running test, which removes the sandbox when it ends
   * @param options.path folders to put first on PATH, such as `pinnedBin(name)`
   * @param options.env more variables
   * @param options.ownPackage work on a copy of the installed package, which the test may damage
   */
  constructor(t, { path = [], env = {}, ownPackage = false } = {}) {
    assert.ok(PREFIX, "start the tests with `node test/run.mjs`");
    this.root = realpathSync(mkdtempSync(join(tmpdir(), "tokenless-test-")));
    this.home = join(this.root, "my home");
    this.project = join(this.root, "project");
    this.adapters = join(this.home, ".local/share/anolisa/adapters/tokenless");
    this.prefix = ownPackage ? join(this.root, "prefix") : PREFIX;
    this.package = join(this.prefix, "lib/node_modules/tokenless");
    const temp = join(this.root, "tmp");
    for (const folder of [this.home, this.project, temp]) mkdirSync(folder);
    if (ownPackage) cpSync(PREFIX, this.prefix, { recursive: true, verbatimSymlinks: true });
    const folders = [...path, join(this.prefix, "bin"), dirname(process.execPath), "/usr/bin", "/bin"];
    this.env = { HOME: this.home, TMPDIR: temp, PATH: folders.join(delimiter), LANG: "C.UTF-8", ...env };
    t.after(async () => {
      for (const cleanup of [...this.#cleanups]) await cleanup();
      if (process.env.TOKENLESS_TEST_KEEP) console.error(`kept ${this.root}`);
      else rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    });
  }

  /** Has something stopped when the test ends, ahead of whatever was started before it. */
  beforeRemoval(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  /** Starts a mock model that stops with the test. */
  async model() {
    const model = await MockModel.start();
    this.beforeRemoval(() => model.close());
    return model;
  }

  /** Writes a file (an object as JSON) at a path that is absolute or relative to the project. */
  write(path, content, options) {
    const file = resolve(this.project, path);
    mkdirSync(dirname(file), { recursive: true });
    const isData = typeof content !== "string" && !Buffer.isBuffer(content);
    writeFileSync(file, isData ? `${JSON.stringify(content, null, 2)}\n` : content, options);
    return file;
  }

  /** Puts a shell script first on PATH. */
  addCommand(name, script) {
    const file = this.write(join(this.root, "commands", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    this.env.PATH = dirname(file) + delimiter + this.env.PATH;
    return file;
  }

  read(path) {
    return readFileSync(resolve(this.project, path), "utf8");
  }

  /** Starts a program in the project folder. It is killed if it outlives the test. */
  spawn(command, args, { env, ...options } = {}) {
    const child = spawn(command, args, { cwd: this.project, env: { ...this.env, ...env }, ...options });
    // A program may exit without reading its input.
    child.stdin?.on("error", () => {});
    this.beforeRemoval(async () => {
      if (child.kill("SIGKILL")) await once(child, "exit");
    });
    return child;
  }

  /** Runs a program to its end: `{ status, stdout, stderr }`. */
  async run(command, args = [], { input, timeout = 180_000, ...options } = {}) {
    const stdio = [input === undefined ? "ignore" : "pipe", "pipe", "pipe"];
    const child = this.spawn(command, args, { stdio, timeout, killSignal: "SIGKILL", ...options });
    child.stdin?.end(input);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    return { status, stdout, stderr };
  }

  /** Runs a program that must succeed, and gives its standard output. */
  async ok(command, args = [], options = {}) {
    const { status, stdout, stderr } = await this.run(command, args, options);
    assert.equal(status, 0, `${command} ${args.join(" ")}\n${stdout}\n${stderr}`);
    return stdout;
  }

  /** Runs the installed `tokenless`, which must succeed. */
  tokenless(...args) {
    return this.ok("tokenless", args);
  }

  /** Copies the adapters into this HOME, as installing the package does. */
  postinstall() {
    return this.ok("node", [join(this.package, "scripts/postinstall.cjs")]);
  }

  /** Feeds an event to a command hook, which must exit 0 in silence. Gives its reply, if any. */
  async hook(file, event, options = {}) {
    const input = typeof event === "string" || Buffer.isBuffer(event) ? event : JSON.stringify(event);
    const { status, stdout, stderr } = await this.run("node", [resolve(this.adapters, file)], { input, ...options });
    assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
    return stdout === "" ? undefined : JSON.parse(stdout);
  }
}
