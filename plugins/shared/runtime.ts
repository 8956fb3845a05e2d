// The package's side of the link to an adapter, built as `dist/runtime.cjs`. It ships beside the
// addon, so the two always match, however old the copy of the adapter that loads it.

import { type Addon, addonName, loadAddon } from "../../native/node/js/addon.ts";
import { Client, type Options } from "../../native/node/js/client.ts";

export interface Runtime {
  addon: Addon;
  client: Client;
}

/** Throws if the addon does not load or is another release's. */
export function openAddon(): Addon {
  const addon = loadAddon(__dirname);
  const version = addon.version?.();
  if (version !== VERSION) throw new Error(`${addonName()} is version ${version}, but the package is ${VERSION}`);
  return addon;
}

/** Also throws if the user's settings are invalid. */
export function open(options?: Options): Runtime {
  const addon = openAddon();
  return { addon, client: new Client(addon, options) };
}
