import { homedir } from "node:os";
import { join } from "node:path";

export const cache = process.env.WIRETRIAL_CACHE ?? join(homedir(), ".cache/wiretrial");
export const node22 = join(cache, "node-22/bin/node");
