// Runs a Node program against the packed and globally installed package, cut off from the network.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

/** The command that runs its arguments with loopback as the only network, where Linux allows it. */
function loopbackOnly() {
  const unshare = ["unshare", process.getuid?.() === 0 ? "-n" : "-rn"];
  const prefix = [...unshare, "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];
  return spawnSync(prefix[0], [...prefix.slice(1), "true"]).status === 0 ? prefix : undefined;
}

/**
 * Packs `dist/` as it stands, installs the tarball into a scratch prefix and runs `node ...args`.
 * Real hosts are refused a network unless TOKENLESS_TEST_ALLOW_NETWORK is set. Gives the exit status.
 */
export function runIsolated(args, { realHosts }) {
  const isolation = loopbackOnly();
  if (realHosts && !isolation && !process.env.TOKENLESS_TEST_ALLOW_NETWORK) {
    console.error("Cannot make a network namespace (it takes Linux, `unshare` and `ip`).");
    console.error("Set TOKENLESS_TEST_ALLOW_NETWORK=1 to run the hosts without one.");
    return 1;
  }
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "tokenless-package-")));
  try {
    const npm = (cwd, ...npmArgs) =>
      execFileSync("npm", [...npmArgs, "--ignore-scripts", "--loglevel=error"], { cwd, encoding: "utf8" });
    const tarball = join(scratch, npm(CHECKOUT, "pack", "--pack-destination", scratch).trim());
    const prefix = join(scratch, "prefix");
    npm(scratch, "install", "--global", "--prefix", prefix, "--offline", "--no-audit", tarball);
    const [command, ...rest] = [...(isolation ?? []), process.execPath, ...args];
    const env = { ...process.env, TOKENLESS_TEST_TARBALL: tarball, TOKENLESS_TEST_PREFIX: prefix };
    return spawnSync(command, rest, { cwd: CHECKOUT, env, stdio: "inherit" }).status ?? 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
