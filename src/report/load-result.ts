import { formatLatency } from "../core/duration.js";
import type { Report } from "../core/report-builder.js";
import { clip, count, grouped } from "../core/text.js";
import { describeLoadRun, loadNotes } from "./conclusions.js";
import { inert, type Paint } from "./paint.js";
import { paragraphs } from "./text-blocks.js";

/** The figures of `load`. */
export function formatLoad({ load }: Report, paint: Paint): string[] {
  if (!load) return [];
  const { requests, perSecond, errors, tools, methods, runs } = load;
  const head = ["", "requests", "errors", "median", "p95", "p99", "slowest"];
  const rows = [...tools, ...methods].map((row) => [
    inert(clip(row.name, 50)),
    ...[row.requests, row.errors].map(grouped),
    ...[row.medianMs, row.p95Ms, row.p99Ms, row.maxMs].map(formatLatency),
  ]);
  const widths = head.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const align = (cells: string[]) =>
    `  ${cells.map((cell, column) => (column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0))).join("  ")}`;
  const totals = `${count(requests, "request")}, ${grouped(perSecond >= 100 ? Math.round(perSecond) : perSecond)} a second, ${count(errors, "error")}`;
  return [
    paragraphs(
      [paint("bold", totals), ...runs.map((run) => paint("dim", describeLoadRun(run)))],
      rows.length > 0
        ? [
            paint("dim", align(head)),
            ...rows.map((row, index) => (index < tools.length ? align(row) : paint("dim", align(row)))),
          ]
        : [],
      loadNotes(load).map(inert),
    ),
  ];
}
