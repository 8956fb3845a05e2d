// What the installer and the doctor need to know of a host. Each host describes itself in
// `plugins/<id>/host.ts` and is listed in `hosts.ts`.

import type { Machine } from "./machine.ts";

export interface Problem {
  message: string;
  /** The command, or the step, that fixes it. */
  fix: string;
}

export interface Host {
  /** The adapter's folder, the argument of `tokenless install`, and the agent id in statistics. */
  id: string;
  name: string;
  /** The host's executable. It answers `--version`. */
  command: string;
  /** Whether `enable` works without the executable, because it only writes files. */
  enablesOffline?: boolean;
  minVersion?: string;
  /** Whether the agent gets originals back by running `tokenless retrieve`, which must then be on PATH. */
  recoversInShell?: boolean;
  /** What is compressed on this version of the host, and what cannot be. */
  abilities(version: string | undefined): { compressed: string; untouched: string };
  /** What the user has to do once it is enabled, if there is more to it than a restart. */
  nextStep?: string;
  /** Throws an `InstallError` if a config file cannot be parsed, which stops any change to it. */
  isEnabled(machine: Machine): boolean;
  /** Whether the host still knows of the plugin, where its user can switch that off without removing it. */
  isRegistered?(machine: Machine): boolean;
  /** Must be idempotent, and renew whatever copy the host keeps of the adapter. */
  enable(machine: Machine): void;
  /** Must remove only what `enable` added, and also work once the host's executable is gone. */
  disable(machine: Machine): void;
  /** Reasons particular to this host why an enabled adapter does nothing. */
  diagnose?(machine: Machine): Problem[];
}

/** A failure that the user can act on. */
export class InstallError extends Error implements Problem {
  readonly fix: string;

  constructor(message: string, fix: string) {
    super(message);
    this.fix = fix;
  }
}

/** Any failure as a problem to report. */
export function toProblem(error: unknown, fix: string): Problem {
  if (error instanceof InstallError) return { message: error.message, fix: error.fix };
  return { message: error instanceof Error ? error.message : String(error), fix };
}

export function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, "en", { numeric: true }) < 0;
}
