import { groupBy } from "../core/group-by.js";
import type { Report, ReportedFinding } from "../core/report-builder.js";
import { clip, count, shortList } from "../core/text.js";
import { fuzzDoubts, fuzzedBehaviours, fuzzedTools } from "./conclusions.js";
import { formatFindings, HEADS, titleOf } from "./failures.js";
import { inert, type Paint } from "./paint.js";
import { abbreviate, paragraphs, rows } from "./text-blocks.js";

/** How many findings of one rule are shown in full, and how many more in brief. Many tools often share one cause. */
const MAX_IN_FULL = 3;
const MAX_IN_BRIEF = 3;
const MAX_DOUBTS = 15;
const LONGEST_DOUBT = 400;
const MARKS = {
  passed: ["✓", "green"],
  warning: ["!", "yellow"],
  failed: ["✗", "red"],
  errored: ["?", "magenta"],
  skipped: ["-", "dim"],
} as const;

/** The verdict of `fuzz`: how far each tool was reached, the findings, and where the run proved little. */
export function formatFuzzed(report: Report, paint: Paint): string[] {
  const { findings, fuzz } = report;
  const byRule = groupBy(findings, ({ severity, rule }) => [severity, rule]).flatMap((same) => {
    const shown = same[0].severity === "note" ? 0 : MAX_IN_FULL;
    const full = same.slice(0, shown).flatMap((finding) => formatFindings([finding], report, paint));
    return [...full, formatBriefly(same.slice(shown), paint)];
  });
  const { saved, seed } = fuzz ?? {};
  const nothing = saved && "nothing, since there is no error or warning";
  const footer = {
    seed: fuzz?.tools.length ? `${seed}` : undefined,
    saved: saved?.tests ? `${count(saved.tests, "test")}: ${saved.run}` : nothing,
  };
  return [
    formatTable(report, paint),
    ...byRule,
    formatBehaviours(report, paint),
    formatDoubts(report, paint),
    paragraphs(rows(footer, paint)),
  ].filter(Boolean);
}

function formatTable(report: Report, paint: Paint): string {
  const lines = fuzzedTools(report).map(({ test, mark, valid, succeeded, invalid, refused, faults }) => ({
    mark: paint(MARKS[mark][1], MARKS[mark][0]),
    cells: [
      clip(titleOf(test), 60),
      `${succeeded} of ${valid}`,
      `${refused} of ${invalid}`,
      faults.map(({ rule }) => rule).join(", "),
    ],
  }));
  if (lines.length === 0) return "";
  const head = ["tool", "valid calls that succeeded", "invalid calls refused", ""];
  const width = Math.max(head[0]?.length ?? 0, ...lines.map(({ cells }) => cells[0]?.length ?? 0));
  const align = (cells: string[]) =>
    cells
      .map((cell, index) => (index === 0 ? cell.padEnd(width) : cell.padStart(head[index]?.length ?? 0)))
      .join("  ")
      .trimEnd();
  return `\n${paragraphs([paint("dim", `  ${align(head)}`), ...lines.map(({ mark, cells }) => `${mark} ${align(cells)}`)])}`;
}

function formatBriefly(findings: ReportedFinding[], paint: Paint): string {
  const [first] = findings;
  if (!first) return "";
  const [word, style] = HEADS[first.severity] ?? ["", "red"];
  // Every error fails the run, so every error is shown with the call that reproduces it.
  const shown = first.severity === "error" ? findings.length : MAX_IN_BRIEF;
  const others = findings.slice(shown).map(({ subject }) => inert(clip(subject, 80)));
  const lines = findings
    .slice(0, shown)
    .flatMap(({ subject, message, sent, evidence }) => [
      `  ${inert(clip(subject, 80))}: ${paint(style, inert(message))}`,
      ...rows({ sent, seen: evidence && clip(evidence.replace(/\s+/g, " "), 200) }, paint).map((line) => `  ${line}`),
    ]);
  if (others.length > 0) lines.push(`  also in ${shortList(others, 12)}; --reporter json has them all`);
  return paragraphs([`${paint(style, paint("bold", word))}  ${paint("bold", first.rule)}`, ...lines]);
}

function formatBehaviours(report: Report, paint: Paint): string {
  const lines = fuzzedBehaviours(report).flatMap(({ tests, did, hints }) => {
    const names = tests.map((test) => clip(titleOf(test), 80));
    return [
      `  ${inert(shortList(names, 12))}: ${did}`,
      ...(hints ? [`    ${paint("dim", "consider")}  ${hints}`] : []),
    ];
  });
  return lines.length > 0 ? paragraphs([paint("bold", "What the tools were seen to do"), ...lines]) : "";
}

function formatDoubts(report: Report, paint: Paint): string {
  const { fuzz } = report;
  const all = fuzzDoubts(report).map(
    ({ tests, doubt }) =>
      `${shortList(
        tests.map((test) => clip(titleOf(test), 80)),
        8,
      )}: ${doubt}`,
  );
  const more = all.length > MAX_DOUBTS ? [`and ${all.length - MAX_DOUBTS} more; --reporter json has them all`] : [];
  const lines = [...(fuzz?.doubts ?? []), ...all.slice(0, MAX_DOUBTS), ...more];
  return lines.length > 0
    ? paragraphs([
        paint("bold", "Where this run proved little"),
        ...lines.map((line) => `  ${inert(abbreviate(line, LONGEST_DOUBT))}`),
      ])
    : "";
}
