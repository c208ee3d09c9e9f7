import type { ReadOptions } from "../config/files/read-source.js";
import { readNamedHosts } from "../config/host-profiles.js";
import type { RelativePath } from "../config/settings.js";
import { HOSTS } from "../rules/hosts/profiles.js";
import type { Hosts } from "./definitions.js";

/** The built-in hosts and the user's own. A profile with the id of a built-in host replaces it. */
export async function readHosts(paths: RelativePath[], options: ReadOptions): Promise<Hosts> {
  const named = await readNamedHosts(paths, options);
  const all = [...new Map([...HOSTS.map((host) => [host.id, host] as const), ...named]).values()];
  return { all, enforced: new Set(all.filter(({ id }) => named.has(id))) };
}
