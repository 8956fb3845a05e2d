// Every supported host, in the order in which they are listed.

import { claudeCode } from "../claude-code/host.ts";
import { codex } from "../codex/host.ts";
import { cosh } from "../cosh/host.ts";
import { dsh } from "../dsh/host.ts";
import { hermes } from "../hermes/host.ts";
import { openclaw } from "../openclaw/host.ts";
import { opencode } from "../opencode/host.ts";
import { qoder } from "../qoder/host.ts";
import { qwencode } from "../qwencode/host.ts";
import type { Host } from "./host.ts";

export const HOSTS: readonly Host[] = [claudeCode, opencode, openclaw, hermes, qoder, dsh, codex, qwencode, cosh];
