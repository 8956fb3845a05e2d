// `tokenless install` and `tokenless uninstall`.

import { createInterface } from "node:readline/promises";
import { adaptersDir, packageOnPath } from "../shared/layout.ts";
import { checkOwnership, copyAdapters, requireHome, requirePackage } from "./adapters.ts";
import { checkAddon } from "./core-check.ts";
import { type Host, InstallError, isOlder, type Problem, toProblem } from "./host.ts";
import { HOSTS } from "./hosts.ts";
import { Machine } from "./machine.ts";
import { purgeFiles } from "./purge.ts";

export function report(subject: string, { message, fix }: Problem): void {
  console.error(`${subject}: ${message}\n  fix: ${fix}`);
}

/** Does something for each host. One host's failure does not stop the others. */
function forEachHost(hosts: readonly Host[], command: string, action: (host: Host) => void): boolean {
  let succeeded = true;
  for (const host of hosts) {
    try {
      action(host);
    } catch (error) {
      report(host.name, toProblem(error, `remove the cause, then run: tokenless ${command} ${host.id}`));
      succeeded = false;
    }
  }
  return succeeded;
}

async function askForHosts(home: string): Promise<Host[]> {
  const found = HOSTS.filter((host) => new Machine(host, home, true).executable);
  if (found.length === 0) {
    const commands = HOSTS.map((host) => host.command).join(", ");
    throw new InstallError(
      `no agent host was found on PATH (looked for ${commands})`,
      "install one, or add it to PATH",
    );
  }
  console.log(`Found ${found.map((host) => host.name).join(", ")}.`);
  if (!process.stdin.isTTY) {
    const fix = `tokenless install ${found.map((host) => host.id).join(" ")}`;
    throw new InstallError("there is no terminal to ask on, so name the hosts to enable", fix);
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const chosen: Host[] = [];
  try {
    for (const host of found) {
      const answer = await terminal.question(`Enable Tokenless in ${host.name}? [Y/n] `);
      if (/^(y|yes|)$/i.test(answer.trim())) chosen.push(host);
    }
  } finally {
    terminal.close();
  }
  return chosen;
}

function checkHost(host: Host, machine: Machine): void {
  if (!machine.executable && !host.enablesOffline) {
    throw new InstallError(`\`${host.command}\` is not on PATH`, `install ${host.name}, or add it to PATH`);
  }
  const version = host.minVersion && machine.version();
  if (version && host.minVersion && isOlder(version, host.minVersion)) {
    throw new InstallError(`version ${version} is too old`, `update ${host.name} to ${host.minVersion} or later`);
  }
  // This reads the host's config files, and refuses those that cannot be parsed.
  host.isEnabled(machine);
}

export async function install(named: readonly Host[], dryRun: boolean): Promise<boolean> {
  const home = requireHome();
  const dist = requirePackage();
  checkAddon(dist);
  checkOwnership(home);
  const hosts = named.length > 0 ? named : await askForHosts(home);
  if (dryRun) console.log(`Would copy the adapters to ${adaptersDir(home)}`);
  else copyAdapters(home, dist);

  return forEachHost(hosts, "install", (host) => {
    const machine = new Machine(host, home, dryRun);
    checkHost(host, machine);
    if (dryRun) console.log(`${host.name}:`);
    host.enable(machine);
    if (dryRun) return;
    console.log(`${host.name}: enabled. ${host.nextStep ?? "It takes effect in the next session."}`);
    if (host.recoversInShell && !packageOnPath()) {
      console.log("  `tokenless` is not on PATH, so only lossless compression applies. See: tokenless doctor");
    }
  });
}

export function uninstall(named: readonly Host[], dryRun: boolean, purge: boolean): boolean {
  const home = requireHome();
  // The other installer's plugins have the same names as ours.
  checkOwnership(home);
  let removed = 0;
  const succeeded = forEachHost(named.length > 0 ? named : HOSTS, "uninstall", (host) => {
    const machine = new Machine(host, home, dryRun);
    if (!host.isEnabled(machine) && !host.isRegistered?.(machine) && named.length === 0) return;
    if (dryRun) console.log(`${host.name}:`);
    host.disable(machine);
    if (!dryRun) console.log(`${host.name}: disabled.`);
    removed += 1;
  });
  if (succeeded && removed === 0) console.log("Tokenless is not enabled in any host.");
  // A host that could not be disabled still loads its adapter.
  if (purge && succeeded) purgeFiles(home, dryRun);
  return succeeded;
}
