// Every supported host, in the order in which they are listed.

import { claudeCode } from "../claude-code/host.ts";
import { opencode } from "../opencode/host.ts";
import type { Host } from "./host.ts";

export const HOSTS: readonly Host[] = [claudeCode, opencode];
