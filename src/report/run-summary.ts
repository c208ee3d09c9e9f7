import { formatDuration } from "../core/duration.js";
import type { Outcome } from "../core/events.js";
import type { Report } from "../core/report-builder.js";
import { count } from "../core/text.js";
import { formatHostRuns, formatVerdict } from "./check-result.js";
import { partOf } from "./conclusions.js";
import { formatChanges } from "./contract-changes.js";
import { formatCoverage } from "./coverage.js";
import { formatErrors, formatFindings, formatKept } from "./failures.js";
import { formatFuzzed } from "./fuzz-result.js";
import { formatLoad } from "./load-result.js";
import { formatMutation } from "./mutation.js";
import type { Paint, Style } from "./paint.js";

export const MARKS: Record<Outcome, [string, Style]> = {
  passed: ["✓", "green"],
  failed: ["✗", "red"],
  errored: ["!", "magenta"],
  skipped: ["-", "dim"],
};

/** The commands that have their own format for findings. */
const VERDICTS: Record<string, typeof formatVerdict> = {
  check: formatVerdict,
  hosts: formatHostRuns,
  "contract diff": formatChanges,
  fuzz: formatFuzzed,
};

/** All that a run found, as blocks of text. */
export function formatDetails(report: Report, paint: Paint): string[] {
  return [
    ...(VERDICTS[report.command]?.(report, paint) ?? formatFindings(report.findings, report, paint)),
    ...formatErrors(report, paint),
    ...formatKept(report, paint),
    ...formatCoverage(report, paint),
    ...formatMutation(report, paint),
    ...formatLoad(report, paint),
  ];
}

export function formatTotals(report: Report, paint: Paint): string {
  const { counts, findings, status, durationMs, snapshots = [], tests } = report;
  const outcomes = Object.entries(MARKS).flatMap(([outcome, [, style]]) => {
    const number = counts[outcome as Outcome];
    return number > 0 ? paint(style, `${number} ${outcome}`) : [];
  });
  const warnings = findings.filter(({ severity }) => severity === "warning").length;
  const known = tests.filter(({ status, fails }) => status === "passed" && fails !== undefined).length;
  const parts = [
    ...outcomes,
    ...(known > 0 ? [paint("yellow", count(known, "known bug"))] : []),
    ...(warnings > 0 ? [paint("yellow", count(warnings, "warning"))] : []),
    ...(snapshots.length > 0 ? [`${count(snapshots.length, "snapshot")} written`] : []),
  ];
  const part = partOf(report);
  const when = `in ${formatDuration(durationMs)}${part ? ` (${part})` : ""}`;
  const totals = tests.length > 0 ? `${parts.join(", ")} ${paint("dim", when)}\n` : "";
  if (status === "interrupted") return `${totals}The run was interrupted.\n`;
  if (status !== "errored" || counts.errored > 0) return totals;
  return `${totals}No test ran, so there is no verdict.\n`;
}
