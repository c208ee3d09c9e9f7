import { renameSync, rmSync, writeFileSync } from "node:fs";
import { InvalidInput } from "../../core/errors.js";
import { FORMAT_VERSION } from "../../core/events.js";
import { refuseNewer } from "../../core/format-version.js";
import { isObject, type JsonObject, nestsDeeper, parseJson } from "../../core/json.js";
import { FIXED_LIMITS } from "../../core/limits.js";
import { withLock } from "../../environment/file-lock.js";
import { realLocation } from "../../environment/real-paths.js";
import type { TextFile } from "./text-file.js";

// The JSON files that we write for users to keep.

/** `fix` says what to do about a broken one. */
export function readStored({ text, shown }: TextFile, fix: string): JsonObject {
  const content = parseJson(text);
  const broken = (why: string) => new InvalidInput({ message: `${shown} is broken: ${why}`, fix });
  if (!isObject(content)) throw broken(/^<{7}/m.test(text) ? "it has a merge conflict" : "it is not a JSON object");
  refuseNewer(content, shown);
  if (content.formatVersion !== FORMAT_VERSION) throw broken("it has no valid formatVersion");
  if (nestsDeeper(content, 2 * FIXED_LIMITS.dataDepth)) throw broken("it nests too deep");
  return content;
}

export const storedText = (content: object) =>
  `${JSON.stringify({ formatVersion: FORMAT_VERSION, ...content }, null, 2)}\n`;

/** Writes atomically: the old file stays until the new one is complete. */
export function writeStored(path: string, content: object, mode?: number): void {
  const file = realLocation(path);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, storedText(content), { flush: true, mode });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** For a file that several runs may change at once. `merge` runs under a lock, reads the file, and returns the new content. */
export function updateStored(file: string, merge: () => object): void {
  withLock(`${file}.lock`, () => writeStored(file, merge()));
}
