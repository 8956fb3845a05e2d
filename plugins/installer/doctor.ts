// `tokenless doctor`: the state of the package and of each host, and how to fix what is wrong.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { findOnPath, homeDir, isPackage, packageOnPath, readLink } from "../shared/layout.ts";
import { checkOwnership, requireHome } from "./adapters.ts";
import { type CoreState, checkCore } from "./core-check.ts";
import { type Host, isOlder, type Problem, toProblem } from "./host.ts";
import { HOSTS } from "./hosts.ts";
import { Machine, shellQuote } from "./machine.ts";

interface HostState {
  id: string;
  name: string;
  found: boolean;
  version: string | null;
  enabled: boolean;
  compressed: string;
  untouched: string;
  /** When a result of this host last went through, in ISO 8601. */
  last_result: string | null;
  problems: Problem[];
}

/** Whether the plugin in the adapters folder is the one that the package ships. */
function isCurrent(pluginDir: string, shipped: string): boolean {
  return readdirSync(shipped, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(shipped, name)).isFile())
    .every(
      (name) =>
        existsSync(join(pluginDir, name)) &&
        readFileSync(join(pluginDir, name)).equals(readFileSync(join(shipped, name))),
    );
}

function* problemsOfEnabled(
  host: Host,
  machine: Machine,
  state: HostState,
  dist: string | undefined,
): Generator<Problem> {
  const reinstall = `tokenless install ${host.id}`;
  if (state.version && host.minVersion && isOlder(state.version, host.minVersion)) {
    yield { message: `version ${state.version} is too old`, fix: `update ${host.name} to ${host.minVersion} or later` };
  }
  if (!dist) return;
  const linked = readLink(machine.pluginDir)?.dist;
  if (!isCurrent(machine.pluginDir, join(dist, "adapters", host.id))) {
    yield { message: `the adapter in ${machine.pluginDir} is missing, changed or out of date`, fix: reinstall };
    return;
  }
  if (linked !== dist) {
    const which = isPackage(linked) ? "another copy of the package" : "a package that is gone";
    yield { message: `the adapter is linked to ${which}, ${linked}`, fix: reinstall };
  }
  if (host.recoversInShell && !packageOnPath()) {
    const other = findOnPath("tokenless");
    const cause = other ? `\`tokenless\` on PATH is another program (${other})` : "`tokenless` is not on PATH";
    yield {
      message: `${cause}, so the agent could not retrieve originals and only lossless compression applies`,
      fix: `npm install -g ${shellQuote(join(dist, ".."))} && export PATH="$(npm prefix -g)/bin:$PATH"`,
    };
  }
  yield* host.diagnose?.(machine) ?? [];
}

function checkHost(host: Host, home: string, core: CoreState): HostState {
  const machine = new Machine(host, home, true);
  const version = machine.version();
  const lastResult = core.lastResults[host.id];
  const state: HostState = {
    id: host.id,
    name: host.name,
    found: machine.executable !== undefined,
    version: version ?? null,
    enabled: false,
    ...host.abilities(version),
    last_result: lastResult === undefined ? null : new Date(lastResult * 1000).toISOString(),
    problems: [],
  };
  try {
    state.enabled = host.isEnabled(machine);
    if (state.enabled) state.problems.push(...problemsOfEnabled(host, machine, state, core.dist));
  } catch (error) {
    state.problems.push(toProblem(error, `tokenless install ${host.id}`));
  }
  return state;
}

const field = (label: string, text: string) => `  ${`${label}:`.padEnd(16)}${text}`;
const problemLines = (problems: Problem[]) =>
  problems.flatMap(({ message, fix }) => [`  PROBLEM: ${message}`, `      fix: ${fix}`]);

function hostLines(host: HostState, core: CoreState): string[] {
  if (!host.found && !host.enabled) return [`${host.name}: not found`, ...problemLines(host.problems)];
  const found = host.found ? (host.version ?? "(unknown version)") : "(not on PATH)";
  const never = core.settings?.stats_enabled === false ? "unknown, as statistics are off" : "none yet";
  return [
    `${host.name} ${found}: ${host.enabled ? "enabled" : `not enabled (run: tokenless install ${host.id})`}`,
    field("compressed", host.compressed),
    field("not compressed", host.untouched),
    ...(host.enabled ? [field("last result", host.last_result?.replace(/\.\d+Z$/, "Z") ?? never)] : []),
    ...problemLines(host.problems),
  ];
}

export async function doctor(named: readonly Host[], json: boolean): Promise<boolean> {
  const problems: Problem[] = [];
  try {
    checkOwnership(requireHome());
  } catch (error) {
    problems.push(toProblem(error, "tokenless install"));
  }
  const core = await checkCore();
  problems.push(...core.problems);
  const home = homeDir();
  const hosts = home ? (named.length > 0 ? named : HOSTS).map((host) => checkHost(host, home, core)) : [];
  const ok = problems.length === 0 && hosts.every((host) => host.problems.length === 0);

  if (json) {
    const { dist = null, settings = null, selfTest } = core;
    const envCheck = { status: "UNKNOWN", enabled: false };
    const report = { ok, version: VERSION, dist, settings, self_test: selfTest, env_check: envCheck, problems, hosts };
    console.log(JSON.stringify(report, null, 2));
    return ok;
  }
  const steps = Object.entries(core.selfTest).map(([step, outcome]) => `${step} ${outcome}`);
  const lines = [
    `Tokenless ${VERSION} on Node ${process.versions.node}`,
    field("package", core.dist ? join(core.dist, "..") : "not found"),
    field("stash", core.settings?.stash_db ?? "none"),
    field("self-test", steps.join(", ")),
    ...core.notes.map((note) => field("note", note)),
    field("env-check", "off; no tool is ever inspected or blocked"),
    ...problemLines(problems),
    "",
    ...hosts.flatMap((host) => hostLines(host, core)),
  ];
  console.log(lines.join("\n").trimEnd());
  return ok;
}
