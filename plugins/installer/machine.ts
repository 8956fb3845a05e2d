// The user's machine as one host's description sees it. Every change goes through here, so that a
// dry run can print it instead, and so that config files are always edited with the same care.

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { adaptersDir, findOnPath } from "../shared/layout.ts";
import { type Host, InstallError } from "./host.ts";

const COMMAND_TIMEOUT_MS = 180_000;
const BOM = "\uFEFF";

/** A word as it must be typed in a POSIX shell. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export class Machine {
  readonly home: string;
  /** The host's plugin in the adapters folder. */
  readonly pluginDir: string;
  /** The host's executable, if it is on PATH. */
  readonly executable: string | undefined;
  readonly #host: Host;
  readonly #dryRun: boolean;

  constructor(host: Host, home: string, dryRun: boolean) {
    this.home = home;
    this.pluginDir = join(adaptersDir(home), host.id);
    this.executable = findOnPath(host.command);
    this.#host = host;
    this.#dryRun = dryRun;
  }

  version(): string | undefined {
    return /\d+\.\d+\.\d+[\w.-]*/.exec(this.query("--version") ?? "")?.[0];
  }

  /** The output of a host command that changes nothing, if it succeeds. */
  query(...args: string[]): string | undefined {
    const result = this.#spawn(args);
    return result?.status === 0 ? result.stdout : undefined;
  }

  /** Runs a host command, which must succeed. */
  run(...args: string[]): void {
    this.runWith({}, ...args);
  }

  /** The same, with more environment variables. */
  runWith(env: NodeJS.ProcessEnv, ...args: string[]): void {
    const line = [this.#host.command, ...args].map(shellQuote).join(" ");
    this.#change(`run ${line}`, () => {
      const result = this.#spawn(args, env);
      if (result?.status === 0) return;
      const cause = result?.error?.message ?? (result ? `${result.stdout}${result.stderr}`.trim() : "not on PATH");
      throw new InstallError(`\`${line}\` failed: ${cause}`, line);
    });
  }

  read(file: string): string | undefined {
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
  }

  /** Replaces a file in one step, through a symlink and with its mode, as dotfile managers need. */
  write(file: string, text: string, modeIfNew = 0o666): void {
    if (this.read(file) === text) return;
    this.#change(`write ${file}`, () => {
      const existing = fs.statSync(file, { throwIfNoEntry: false });
      const target = existing ? fs.realpathSync(file) : file;
      const staged = `${target}.${process.pid}.tmp`;
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.writeFileSync(staged, text, { mode: existing?.mode ?? modeIfNew });
      fs.renameSync(staged, target);
    });
  }

  remove(path: string): void {
    if (!fs.lstatSync(path, { throwIfNoEntry: false })) return;
    this.#change(`remove ${path}`, () => fs.rmSync(path, { recursive: true }));
  }

  /** Puts a fresh copy of the plugin at `folder`, for hosts that load whatever lies there. */
  copyPlugin(folder: string): void {
    this.remove(folder);
    this.#change(`copy ${this.pluginDir} to ${folder}`, () => fs.cpSync(this.pluginDir, folder, { recursive: true }));
  }

  /** A JSON config file's value; comments and trailing commas are allowed unless `strict`. Throws if it is malformed. */
  readJson<Shape>(file: string, { strict = false } = {}): Shape | undefined {
    const text = this.read(file)?.replace(BOM, "") ?? "";
    const errors: ParseError[] = [];
    const value = parse(text, errors, {
      disallowComments: strict,
      allowTrailingComma: !strict,
      allowEmptyContent: true,
    });
    const [error] = errors;
    if (!error) return value;
    const line = text.slice(0, error.offset).split("\n").length;
    throw new InstallError(
      `${file} cannot be parsed (${printParseErrorCode(error.error)} on line ${line}), so it was left as it is`,
      `correct line ${line} of that file`,
    );
  }

  /** Sets one value in a JSON config file, or removes it, and leaves the rest of the text as it is. */
  editJson(file: string, path: JSONPath, value: unknown): void {
    const current = path.reduce<unknown>((node, key) => Object(node)[key], this.readJson(file));
    if (JSON.stringify(current) === JSON.stringify(value)) return;
    const whole = this.read(file) ?? "{}\n";
    const bom = whole.startsWith(BOM) ? BOM : "";
    const text = whole.slice(bom.length);
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: !indent.startsWith("\t"), tabSize: indent.length };
    this.write(file, bom + applyEdits(text, modify(text, path, value, { formattingOptions })));
  }

  #change(description: string, apply: () => void): void {
    if (this.#dryRun) console.log(`  would ${description}`);
    else apply();
  }

  #spawn(args: string[], env: NodeJS.ProcessEnv = {}) {
    if (!this.executable) return undefined;
    // Windows starts npm's `.cmd` launchers only through its shell, which needs the words quoted.
    const shell = this.executable.endsWith(".cmd");
    const quote = (word: string) => (shell ? `"${word}"` : word);
    return spawnSync(quote(this.executable), args.map(quote), {
      shell,
      // Away from the current project, whose own host settings must play no part.
      cwd: this.home,
      env: { ...process.env, ...env },
      encoding: "utf8",
      stdio: ["ignore", "pipe", "pipe"],
      timeout: COMMAND_TIMEOUT_MS,
    });
  }
}
