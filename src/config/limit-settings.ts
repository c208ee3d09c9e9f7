import * as z from "zod";
import { CONFIGURABLE_LIMITS, formatSize, type LimitName, parseLimit } from "../core/limits.js";

function size(name: LimitName, what: string) {
  const { defaultValue, max } = CONFIGURABLE_LIMITS[name];
  const form = `a size with its unit (kB, MB, KiB or MiB), of at most ${formatSize(max)}`;
  return z
    .string(form)
    .refine((text) => parseLimit(name, text) !== undefined, `expected ${form}`)
    .describe(`${what} By default ${formatSize(defaultValue)}.`);
}

function number(name: LimitName, what: string) {
  const { defaultValue, max } = CONFIGURABLE_LIMITS[name];
  return z.int().min(1).max(max).describe(`${what} By default ${defaultValue}.`);
}

export const limitsSchema = z
  .strictObject({
    messageSize: size("messageSize", "The longest message that a server may send."),
    stderrSize: size("stderrSize", "How much of a server's stderr is kept."),
    suiteSize: size("suiteSize", "The largest suite, snapshot, recording or contract that is read."),
    backendBodySize: size("backendBodySize", "The largest body that a backend takes or records."),
    packageSize: size("packageSize", "The most that the archive of `server.package` may unpack to."),
    messageDepth: number("messageDepth", "How deep a message may nest."),
    suiteDepth: number("suiteDepth", "How deep a suite may nest."),
    pages: number("pages", "How many pages of a list are followed."),
    findings: number("findings", "How many findings of one rule are reported between two requests."),
  })
  .partial();
