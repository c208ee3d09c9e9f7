import { groupBy } from "../core/group-by.js";
import type { Report, ReportedFinding } from "../core/report-builder.js";
import { clip, count, shortList } from "../core/text.js";
import { describeTokenChange } from "../core/token-costs.js";
import { CHANGE_KINDS, isChange, wasCompared } from "./conclusions.js";
import { formatFindings, HEADS } from "./failures.js";
import { inert, inertLines, type Paint } from "./paint.js";
import { paragraphs, rows } from "./text-blocks.js";

const MAX_SUBJECTS = 20;

/** The verdict of `contract diff`: any faults of the server itself, and then the changes, the most serious first. */
export function formatChanges(report: Report, paint: Paint): string[] {
  const { findings } = report;
  const others = findings.filter((finding) => !isChange(finding));
  const groups = CHANGE_KINDS.map((kind) => findings.filter(({ rule }) => rule === `contract-${kind}`));
  const tally = groups.map(({ length }, index) => `${length} ${CHANGE_KINDS[index]}`).join(", ");
  const compared = wasCompared(report);
  const tokens = report.tokenChange && describeTokenChange(report.tokenChange);
  return [
    ...formatFindings(others, report, paint),
    ...groups.flatMap((group) => formatVerdict(group, paint)),
    ...(tokens ? [`${inert(tokens)}\n`] : []),
    ...(compared ? [others.length < findings.length ? `Changes: ${tally}.\n` : "No change to report.\n"] : []),
  ];
}

/** Tools with the same change share one entry. */
function formatVerdict(findings: ReportedFinding[], paint: Paint): string[] {
  const [first] = findings;
  if (!first) return [];
  const [word, style] = HEADS[first.severity] ?? ["", "red"];
  const entries = groupBy(findings, ({ message, evidence }) => [message, evidence]);
  const bySubjects = groupBy(entries, (same) => same.map(({ subject }) => subject));
  const lines = bySubjects
    .sort(([a], [b]) => b.length - a.length)
    .flatMap((changes) => [
      `  ${paint(
        "bold",
        inert(
          shortList(
            changes[0].map(({ subject }) => clip(subject, 120)),
            MAX_SUBJECTS,
          ),
        ),
      )}`,
      ...changes.flatMap(([{ message, evidence }]) => [
        `    ${paint(style, inert(clip(message, 1000)))}`,
        ...(evidence ? inertLines(evidence) : []).map((line) => `      ${line}`),
      ]),
    ]);
  const fix = [...new Set(findings.map((each) => each.fix))].join("\n");
  const head = `${paint(style, paint("bold", word))}  ${paint("bold", first.rule)} ${paint("dim", `(${count(findings.length, "change")})`)}`;
  return [paragraphs([head], lines, rows({ fix }, paint))];
}
