import { reportIn, runFolders } from "./run-folder.js";

export interface LastVerdict {
  /** It failed or errored. */
  failed: boolean;
  runsAgo: number;
}

/** For each test's id, how it ended when a kept `run` last ran it. A skip, as by --bail or Ctrl-C, changes nothing. */
export function lastVerdicts(out: string): Map<string, LastVerdict> {
  const verdicts = new Map<string, LastVerdict>();
  for (const [runsAgo, folder] of runFolders(out).entries()) {
    const report = reportIn(folder);
    for (const { id, status } of (report?.command === "run" && report.tests) || []) {
      if (status !== "skipped" && !verdicts.has(id)) verdicts.set(id, { failed: status !== "passed", runsAgo });
    }
  }
  return verdicts;
}
