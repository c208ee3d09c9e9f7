import { closeSync, mkdirSync, openSync, readSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { InvalidInput } from "../core/errors.js";
import { describeFileError, isSystemError } from "../environment/file-error.js";

/** How much of each end of a file is read to recognize a report. */
const SAMPLE_BYTES = 4096;

/** How the output of each reporter starts or ends. */
const SIGNATURES: Record<string, { start?: RegExp; end?: RegExp }> = {
  json: { start: /^\{\s*"formatVersion": ?\d+,\s*"command":/ },
  junit: { start: /^(<\?xml[^>]*>\s*)?<testsuites?\b/ },
  html: { start: /^<!doctype html>.*<title>wiretrial /s },
  markdown: { start: /^## \S+ (Passed|Failed|No verdict|Interrupted): (`+ ?wiretrial |tests in code)/ },
  github: { start: /^::(error|warning|notice)\b/ },
  terminal: {
    end: /(^|\n)(\d+ (passed|failed|errored|skipped)\b.* in \d.*|The run was interrupted\.|.* so there is no verdict\.|Next: .* run\b.*)\s*$/,
  },
};

/**
 * Empties a reporter's file before the run, so that a bad path is found early, and an old report is never mistaken for the new
 * one. A file that holds anything but such a report belongs to the user, and is left alone.
 */
export function emptyReportFile(file: string, reporter: string): void {
  if (/(\.mcp\.\w+|[\\/]wiretrial\.(ya?ml|contract\.json)|\.(snap|recording)\.json)$/i.test(file))
    throw new InvalidInput(`--reporter: ${file} is named like a file of your own, which it would overwrite`);
  try {
    if (!mayReplace(file, reporter))
      throw new InvalidInput({
        message: `--reporter: ${file} is not a ${reporter} report, and would be overwritten`,
        fix: "Name another file, or delete this one.",
      });
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, "");
  } catch (error) {
    throw isSystemError(error)
      ? new InvalidInput(`--reporter: cannot write ${file}: ${describeFileError(error)}`)
      : error;
  }
}

function mayReplace(file: string, reporter: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  // A device or a pipe, such as /dev/stdout, holds nothing to lose.
  if (!stats?.isFile() || stats.size === 0) return true;
  const { start, end } = SIGNATURES[reporter] ?? {};
  const [head, tail] = [0, Math.max(0, stats.size - SAMPLE_BYTES)].map((position) => readSample(file, position));
  return (start?.test(head ?? "") ?? true) && (end?.test(tail ?? "") ?? true);
}

function readSample(file: string, position: number): string {
  const [descriptor, bytes] = [openSync(file, "r"), Buffer.alloc(SAMPLE_BYTES)];
  try {
    return new TextDecoder().decode(bytes.subarray(0, readSync(descriptor, bytes, 0, SAMPLE_BYTES, position)));
  } finally {
    closeSync(descriptor);
  }
}
