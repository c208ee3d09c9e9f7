import * as z from "zod";
import { CONFIGURABLE_LIMITS, formatSize, type LimitName, parseLimit } from "../core/limits.js";

function size(name: LimitName, what: string) {
  const { defaultValue, max } = CONFIGURABLE_LIMITS[name];
  const form = `a size with its unit (kB, MB, KiB or MiB), of at most ${formatSize(max)}`;
  return z
    .string(form)
    .refine((text) => parseLimit(name, text) !== undefined, `expected ${form}`)
    .describe(`${what} It can be at most ${formatSize(max)}. Default: ${formatSize(defaultValue)}.`);
}

function number(name: LimitName, what: string) {
  const { defaultValue, max } = CONFIGURABLE_LIMITS[name];
  return z.int().min(1).max(max).describe(`${what} Default: ${defaultValue}.`);
}

export const limitsSchema = z
  .strictObject({
    messageSize: size("messageSize", "The maximum size of one message from the server, counted in characters."),
    stderrSize: size(
      "stderrSize",
      "How much of a server's stderr is kept. Beyond this size, the older half is dropped.",
    ),
    suiteSize: size("suiteSize", "The maximum size of a suite, snapshot, recording or contract file."),
    backendBodySize: size(
      "backendBodySize",
      "The maximum size of a request to a backend, or of a recorded reply, after decompression.",
    ),
    packageSize: size(
      "packageSize",
      "The maximum unpacked size of the archive that `server.package` names. Each file counts as at least 4 KiB.",
    ),
    messageDepth: number("messageDepth", "The maximum nesting depth of a message."),
    suiteDepth: number("suiteDepth", "The maximum nesting depth of a suite."),
    pages: number("pages", "The maximum number of pages that are fetched for one list."),
    findings: number("findings", "The maximum number of findings of one rule that are reported between two requests."),
  })
  .partial();
