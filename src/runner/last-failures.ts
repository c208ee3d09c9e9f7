import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../core/json.js";
import type { Report } from "../core/summary.js";
import { REPORT_FILE, runFolders } from "./run-folder.js";

/**
 * The ids of the tests that failed or errored in the last `run` that had any tests, or nothing if there was no such run.
 * A test that it skipped, as --bail and Ctrl-C do, counts as the run before left it.
 */
export function lastFailures(out: string): Set<string> | undefined {
  const failed = new Set<string>();
  let undecided: Set<string> | undefined;
  for (const file of runFolders(out).map((folder) => join(folder, REPORT_FILE))) {
    if (undecided?.size === 0) break;
    const report = existsSync(file)
      ? (parseJson(readFileSync(file, "utf8")) as Partial<Report> | undefined)
      : undefined;
    if (report?.command !== "run" || !report.tests?.length) continue;
    undecided ??= new Set(report.tests.map(({ id }) => id));
    for (const { id, status } of report.tests) {
      if (status !== "skipped" && undecided.delete(id) && status !== "passed") failed.add(id);
    }
  }
  return undecided && failed;
}
