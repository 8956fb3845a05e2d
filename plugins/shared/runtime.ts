// Opens the addon for an adapter. Each adapter bundles it, and it also ships beside the addon as
// `dist/runtime.cjs`, for a copy of an adapter that a host has kept from another release.

import { type Addon, addonName, loadAddon } from "../../native/node/js/addon.ts";
import { Client, type Options } from "../../native/node/js/client.ts";

export interface Runtime {
  addon: Addon;
  client: Client;
}

/** Throws if the addon does not load or is another release's. */
export function openAddon(dist: string = __dirname): Addon {
  const addon = loadAddon(dist);
  const version = addon.version?.();
  if (version !== VERSION) throw new Error(`${addonName()} is version ${version}, but the package is ${VERSION}`);
  return addon;
}

/** Also throws if the user's settings are invalid. */
export function open(options?: Options, dist: string = __dirname): Runtime {
  const addon = openAddon(dist);
  return { addon, client: new Client(addon, options) };
}
