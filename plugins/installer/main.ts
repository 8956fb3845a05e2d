// The commands that the package answers in TypeScript, built as `dist/installer.cjs`. A copy lies
// in the adapters folder and needs no addon, so that uninstalling works after the package is gone.

import { parseArgs } from "node:util";
import { postinstall } from "./adapters.ts";
import { doctor } from "./doctor.ts";
import { type Host, toProblem } from "./host.ts";
import { HOSTS } from "./hosts.ts";
import { install, report, uninstall } from "./install.ts";

const HOST_IDS = HOSTS.map((host) => host.id).join(", ");

interface Command {
  summary: string;
  flags: Record<string, string>;
  run(hosts: Host[], flags: Record<string, unknown>): boolean | Promise<boolean>;
}

const DRY_RUN = { "dry-run": "Print the changes and make none" };

const COMMANDS: Record<string, Command> = {
  install: {
    summary: "Enable Tokenless in agent hosts. With no HOST, list those found and ask.",
    flags: DRY_RUN,
    run: (hosts, flags) => install(hosts, flags["dry-run"] === true),
  },
  uninstall: {
    summary: "Disable Tokenless in agent hosts. With no HOST, in all of them.",
    flags: { ...DRY_RUN, purge: "Also remove the adapters, the settings, stored originals and statistics" },
    run: (hosts, flags) => uninstall(hosts, flags["dry-run"] === true, flags.purge === true),
  },
  doctor: {
    summary: "Check the package and each host, and say how to fix what is wrong.",
    flags: { json: "Print JSON" },
    run: (hosts, flags) => doctor(hosts, flags.json === true),
  },
};

function help(name: string, { summary, flags }: Command): string {
  const options = Object.entries(flags).map(([flag, text]) => `  --${flag.padEnd(9)}${text}`);
  return `${summary}\n\nUsage: tokenless ${name} [OPTIONS] [HOST]...\n\nHosts: ${HOST_IDS}\n\nOptions:\n${options.join("\n")}`;
}

function parse(command: Command, args: string[]): { hosts: Host[]; flags: Record<string, unknown> } {
  const options = Object.fromEntries(Object.keys(command.flags).map((flag) => [flag, { type: "boolean" } as const]));
  const { values, positionals } = parseArgs({
    args,
    options: { ...options, help: { type: "boolean", short: "h" } },
    allowPositionals: true,
  });
  const hosts = [...new Set(positionals)].map((id) => {
    const host = HOSTS.find((candidate) => candidate.id === id || candidate.command === id);
    if (!host) throw new Error(`unknown host "${id}"; the hosts are ${HOST_IDS}`);
    return host;
  });
  if ("purge" in values && hosts.length > 0)
    throw new Error("--purge removes what every host uses, so it takes no HOST");
  return { hosts, flags: values };
}

/** Runs a command line such as `["install", "opencode"]` and gives the exit status. */
export async function main([name = "", ...args]: string[]): Promise<number> {
  const command = COMMANDS[name];
  let parsed: ReturnType<typeof parse> | undefined;
  try {
    if (!command) throw new Error(`unknown command "${name}"`);
    parsed = parse(command, args);
    if (!parsed.flags.help) return (await command.run(parsed.hosts, parsed.flags)) ? 0 : 1;
    console.log(help(name, command));
    return 0;
  } catch (error) {
    report("tokenless", toProblem(error, parsed ? "tokenless doctor" : `tokenless ${name} --help`));
    return parsed ? 1 : 2;
  }
}

/** A failure here must not fail `npm install`: `tokenless install` copies the adapters as well. */
export function afterPackageInstall(): void {
  try {
    postinstall();
  } catch (error) {
    report("tokenless", toProblem(error, "tokenless install"));
  }
}

if (require.main === module) {
  void main(process.argv.slice(2)).then((status) => {
    process.exitCode = status;
  });
}
