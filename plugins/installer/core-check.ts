// The doctor's look at the package itself: it loads the addon as an adapter does, then compresses,
// stores and retrieves a sample in the user's real stash.

import { join } from "node:path";
import type { Settings } from "../../native/node/js/protocol.ts";
import { findOnPath, RUNTIME_FILE } from "../shared/layout.ts";
import type { Runtime } from "../shared/runtime.ts";
import { REINSTALL, requirePackage } from "./adapters.ts";
import { InstallError, type Problem, toProblem } from "./host.ts";

type Outcome = "ok" | "failed" | "not run";

export interface CoreState {
  dist?: string;
  settings?: Settings;
  selfTest: { compress: Outcome; store: Outcome; retrieve: Outcome };
  /** When each host last sent a result, in Unix seconds. */
  lastResults: Record<string, number>;
  /** Settings that explain why little is saved. */
  notes: string[];
  problems: Problem[];
}

const SAMPLE = [
  "running 60 tests",
  ...Array.from({ length: 60 }, (_, index) => `test doctor::sample_${index} ... ok`),
  "",
  "test result: ok. 60 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s\n",
].join("\n");

/** The self-test must neither count as a saving nor depend on what the user has switched off. */
const SELF_TEST_SETTINGS: Partial<Settings> = {
  compression_enabled: true,
  rules_enabled: true,
  lossless_only: false,
  exclude: [],
  stats_enabled: false,
  sls_enabled: false,
};

function loadRuntime(dist: string): typeof import("../shared/runtime.ts") {
  return require(join(dist, RUNTIME_FILE));
}

/** Throws if the addon cannot serve this machine. */
export function checkAddon(dist: string): void {
  try {
    loadRuntime(dist).openAddon();
  } catch (error) {
    throw new InstallError(toProblem(error, "").message, REINSTALL);
  }
}

async function selfTest({ client }: Runtime, steps: CoreState["selfTest"]): Promise<void> {
  const who = { agent_id: "doctor" };
  steps.compress = "failed";
  const result = await client.postTool(who, {
    result_kind: "tool",
    tool_name: "Bash",
    command: "cargo test",
    content: SAMPLE,
    status: "success",
    content_origin: "command_output",
    output_optimization: "none",
    capabilities: { replace_output: true, replace_with_text: true, recovery: { kind: "shell" } },
  });
  const [hash] = result.stash_keys;
  if (!hash) {
    const cause = client.health().stash_error;
    if (!cause)
      throw new InstallError(`a sample test log was not compressed (${result.disposition})`, "tokenless rules");
    Object.assign(steps, { compress: "ok", store: "failed" });
    const fix = "make that path writable, or choose another: export TOKENLESS_DATA_DIR=/a/writable/folder";
    throw new InstallError(`originals cannot be stored, so only lossless compression applies: ${cause}`, fix);
  }
  Object.assign(steps, { compress: "ok", store: "ok", retrieve: "failed" });
  const { payload } = await client.retrieve(who, { hash_or_marker: hash, visible_markers: [hash] });
  if (payload !== SAMPLE) throw new Error("the stash gave back another text than it was given");
  steps.retrieve = "ok";
}

function* notesOn(settings: Settings): Generator<string> {
  if (!settings.compression_enabled) yield "compression_enabled is off: savings are measured, and nothing is changed";
  if (settings.lossless_only) yield "lossless_only is on: nothing is ever left out";
  if (settings.exclude.length > 0) yield `excluded: ${settings.exclude.join(", ")}`;
}

export async function checkCore(): Promise<CoreState> {
  const state: CoreState = {
    selfTest: { compress: "not run", store: "not run", retrieve: "not run" },
    lastResults: {},
    notes: [],
    problems: [],
  };
  let fix = REINSTALL;
  try {
    state.dist = requirePackage();
    checkAddon(state.dist);
    const { open } = loadRuntime(state.dist);
    fix = "correct or remove that setting; until then every result passes through unchanged";
    const { client } = open();
    state.settings = client.settings();
    state.notes = [...notesOn(state.settings)];
    if (state.settings.rtk_enabled && !findOnPath("rtk")) {
      state.problems.push({
        message: "rtk_enabled is on, but `rtk` is not on PATH",
        fix: "install rtk, or unset TOKENLESS_RTK_ENABLED",
      });
    }
    state.lastResults = client.health().last_results;
    fix = REINSTALL;
    await selfTest(open({ settings: SELF_TEST_SETTINGS }), state.selfTest);
  } catch (error) {
    state.problems.push(toProblem(error, fix));
  }
  return state;
}
