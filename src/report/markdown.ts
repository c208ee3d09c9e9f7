import { formatDuration } from "../core/duration.js";
import type { Report, ReportedTest } from "../core/report-builder.js";
import { clip, count } from "../core/text.js";
import { rateLines } from "./agent-lines.js";
import { titleOf } from "./failures.js";
import { inert, painter, withoutCiCommands } from "./paint.js";
import type { Output, Reporter } from "./reporter.js";
import { formatDetails, formatTotals, MARKS } from "./run-summary.js";

const plain = painter(false);
const LONGEST_BLOCK = 50_000;
const HEADINGS: Record<Report["status"], string> = {
  passed: "✅ Passed",
  failed: "❌ Failed",
  errored: "⚠️ No verdict",
  interrupted: "⚠️ Interrupted",
};

export function markdownReporter(output: Output): Reporter {
  return { finish: (report) => output.write(formatMarkdown(report)) };
}

/**
 * Text from servers and users appears only in code spans and blocks, where markup, links and mentions have no effect. The end of
 * the report is dropped to fit `maxBytes`.
 */
export function formatMarkdown(report: Report, maxBytes = Number.POSITIVE_INFINITY): string {
  const { status, command, tests } = report;
  let bytesLeft = maxBytes;
  const fitting = (parts: string[], noun: string) => {
    const shown = parts.filter((part) => {
      bytesLeft -= Buffer.byteLength(part);
      return bytesLeft >= 0;
    });
    const left = parts.length - shown.length;
    return shown.join("") + (left > 0 ? `\nLeft out for lack of space: ${count(left, noun)}.\n\n` : "");
  };
  const heading = `## ${HEADINGS[status]}: ${command === "code" ? "tests in code" : codeSpan(`wiretrial ${inert(command)}`)}\n\n${formatTotals(report, plain)}\n`;
  const details = fitting(formatDetails(report, plain).map(codeBlock), "more block");
  const list = `<details><summary>${count(tests.length, "test")}</summary>\n\n${fitting(tests.map(listItem), "test")}\n</details>\n`;
  return heading + details + (tests.length > 0 ? list : "");
}

function listItem(test: ReportedTest): string {
  const { status, reason = "", durationMs, agent } = test;
  const known =
    status === "passed" && test.fails !== undefined && `, by failing as expected: ${codeSpan(inert(test.fails))}`;
  const after = status === "skipped" ? `: ${codeSpan(inert(reason))}` : known || ` in ${formatDuration(durationMs)}`;
  const rates = (agent ? rateLines(agent) : []).map((line) => `  - ${codeSpan(line)}\n`);
  return `- ${codeSpan(`${MARKS[status][0]} ${titleOf(test)}`)} ${status}${after}\n${rates.join("")}`;
}

/** A fence with more backticks than any run of them in the text. */
function fenceFor(text: string, minLength: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), minLength));
}

function codeSpan(line: string): string {
  const text = withoutCiCommands(line) || " ";
  const fence = fenceFor(text, 1);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : fence + text + fence;
}

function codeBlock(block: string): string {
  const text = withoutCiCommands(clip(block, LONGEST_BLOCK)).trimEnd();
  const fence = fenceFor(text, 3);
  return `${fence}text\n${text}\n${fence}\n\n`;
}
