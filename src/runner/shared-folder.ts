import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Outcome } from "../core/events.js";
import { type Report, statusOf } from "../core/summary.js";

const STALE_MS = 3000;

/** Does some brief work while no other process does any in the same folder. It may run in an exit handler, so it blocks. */
export function exclusively<T>(folder: string, work: () => T): T {
  const lock = join(folder, ".lock");
  // Only the process that really makes the folder is told its name. A lock that stays is a killed process's.
  for (
    const start = Date.now();
    mkdirSync(lock, { recursive: true }) === undefined && Date.now() - start < STALE_MS;
  ) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
  }
  try {
    return work();
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
}

/** One report of two. A test that both have, as after a rerun in watch mode, counts as the later one has it. */
export function mergeReports(earlier: Report, later: Report): Report {
  const replaced = new Set(later.tests.map(({ id }) => id));
  const tests = [...earlier.tests.filter(({ id }) => !replaced.has(id)), ...later.tests];
  const findings = new Map<string, Report["findings"][number]>();
  for (const finding of [...earlier.findings, ...later.findings]) {
    const ids = finding.tests.filter((id) => later.findings.includes(finding) || !replaced.has(id));
    if (ids.length === 0 && finding.tests.length > 0) continue;
    const key = JSON.stringify([finding.rule, finding.severity, finding.subject, finding.message]);
    findings.set(key, { ...finding, tests: [...(findings.get(key)?.tests ?? []), ...ids] });
  }
  const count = (outcome: Outcome) => tests.filter(({ status }) => status === outcome).length;
  const counts = {
    passed: count("passed"),
    failed: count("failed"),
    errored: count("errored"),
    skipped: count("skipped"),
  };
  const status = later.status === "interrupted" ? later.status : statusOf(counts);
  return {
    ...later,
    status,
    durationMs: Math.max(earlier.durationMs, later.durationMs),
    counts,
    tests,
    findings: [...findings.values()],
  };
}
