import { formatDuration } from "../core/duration.js";
import type { Event } from "../core/events.js";
import { rateLines, turnLines } from "./agent-lines.js";
import { titleOf } from "./failures.js";
import { formatInitResult } from "./init-result.js";
import { inert, painter } from "./paint.js";
import type { Output, Reporter, ReporterOptions } from "./reporter.js";
import { formatDetails, formatTotals, MARKS } from "./run-summary.js";
import { StatusLine } from "./status-line.js";
import { traceLine } from "./verbose-lines.js";

const PROGRESS_MS = 5000;

export function terminalReporter(output: Output, { verbosity, command }: ReporterOptions): Reporter {
  // The tests of `check` are its rules, and its verdict says all that their lines would.
  const listsTests = !["check", "fuzz", "call"].includes(command) || verbosity > 0;
  const paint = painter(output.color);
  const running = new Map<string, { title: string; since: number; trace: string[] }>();
  let [planned, ended] = [0, 0];
  let lastHeading = "";
  let progress: { phase: string; detail: string } | undefined;
  let progressShownAt = 0;
  const lines = new StatusLine(output, () => {
    if (progress?.detail) return `  ${inert(progress.detail)}`;
    const [oldest] = running.values();
    const now = oldest ? `  ${oldest.title} ${Math.floor((performance.now() - oldest.since) / 1000)}s` : "";
    return `  ${Math.min(ended, planned)}/${planned}${now}`;
  });
  return {
    event(event: Event) {
      if (event.type === "run-start") planned = event.planned;
      else if (event.type === "test-start") {
        running.set(event.id, { title: titleOf(event), since: performance.now(), trace: [] });
        lines.print();
      } else if (event.type === "test-end") {
        const [mark, style] = MARKS[event.status];
        const known =
          event.status === "passed" && event.fails !== undefined && `fails as expected: ${inert(event.fails)}`;
        const after =
          event.status === "skipped"
            ? `skipped: ${inert(event.reason ?? "")}`
            : known || formatDuration(event.durationMs);
        if (listsTests)
          lines.print(
            `${paint(style, mark)} ${running.get(event.id)?.title ?? titleOf(event)} ${paint("dim", `(${after})`)}\n${running.get(event.id)?.trace.join("") ?? ""}`,
          );
        running.delete(event.id);
        lastHeading = "";
        ended++;
      } else if (event.type === "progress") {
        if (event.phase !== progress?.phase) lines.print(`${paint("dim", inert(event.phase))}\n`);
        // Where the status line cannot be shown, as in CI, a load prints it now and then.
        else if (command === "load" && !output.columns && event.atMs - progressShownAt >= PROGRESS_MS) {
          lines.print(`  ${paint("dim", inert(event.detail))}\n`);
          progressShownAt = event.atMs;
        }
        if (!progress) progressShownAt = event.atMs;
        progress = event;
      } else if (event.type === "agent")
        running.get(event.test ?? "")?.trace.push(...rateLines(event.agent).map((line) => `    ${line}\n`));
      else if (event.type === "turn") {
        // A conversation is slow, so it is shown live, with a new heading whenever other output has interrupted it.
        const shown = turnLines(event, verbosity).map((line) => `    ${paint("dim", line)}\n`);
        const heading = `… ${running.get(event.test ?? "")?.title} › ${inert(event.model)}, run ${event.run}\n`;
        if (shown.length === 0) return;
        lines.print((heading === lastHeading ? "" : heading) + shown.join(""));
        lastHeading = heading;
      } else {
        const line = traceLine(event, verbosity);
        if (line === undefined) return;
        // Tests run concurrently, so each one's trace is buffered and printed under its name when it ends.
        const trace = running.get(event.test ?? "")?.trace;
        if (trace) trace.push(`    ${paint("dim", line)}\n`);
        else
          lines.print(
            `  ${paint("dim", event.connection === undefined ? line : `server ${event.connection}: ${line}`)}\n`,
          );
      }
    },
    finish(report) {
      lines.stop();
      const last = report.init ? formatInitResult(report.init, paint) : formatTotals(report, paint);
      // `call` has printed its reply, and one call needs no totals.
      const blocks = [...formatDetails(report, paint), ...(command === "call" && verbosity === 0 ? [] : [last])];
      output.write(`${listsTests && ended > 0 ? "\n" : ""}${blocks.join("\n")}`);
    },
  };
}
