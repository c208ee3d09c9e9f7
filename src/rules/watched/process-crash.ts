import { stripVTControlCharacters } from "node:util";
import { describeExit } from "../../core/describe-exit.js";
import { isCrashLine, isStackFrame } from "../../core/error-lines.js";
import type { WireEvent } from "../../core/events.js";
import { endOfLog, readLevels } from "../../core/log-levels.js";
import { specPage } from "../../protocol/revisions.js";
import { type ConnectionState, nameOf } from "../connection-state.js";
import type { WatchedRule } from "../rule.js";

const FAULT_SIGNALS = ["SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP", "SIGABRT"];

/** Exception texts that mean stdin ended. The last two are what parsers in Python and Java say on empty input. */
const END_OF_INPUT =
  /EOF\b|EOFError|EndOfStream|\bstdin\b|standard input|end of (input|file|stream)|I\/O operation on closed file|line 1 column 1 \(char 0\)|No line found/i;
/** In Node, this frame is on the stack of every handler of a stream's `end` event. */
const END_HANDLER = /^\s+at endReadableNT /;
/** Servers also log an orderly shutdown as an error. */
const SHUTDOWN =
  /\b(client|host|parent|peer|transport|stdio|input|pipe|stream|session)\b|connection closed|shut(ting)? ?down|\bcancell?ed\b/i;

export const processCrash: WatchedRule = {
  id: "process-crash",
  severity: "error",
  summary:
    "The server exited at start, while in use, or during a probe of `check`. A failure after stdin was closed counts too, if a signal such as SIGSEGV or an error on stderr shows that the end of input was not the cause.",
  fix: "Read the end of stderr. A failing handler should return an error, not end the process.",
  source: specPage("2026-07-28", "basic/transports/stdio#unexpected-termination"),
  watch(event, before) {
    if (event.type !== "exit" || (event.after && !crashedWhileStopping(event, before))) return undefined;
    const stderr = endOfLog(before.stderr);
    if (before.spawned && !before.opened) {
      const fix = "Run the server's command by hand, with the same environment, and see what it needs.";
      return { subject: "start-up", message: `the server ${describeExit(event)} at start`, stderr, fix };
    }
    const request = before.busyWith;
    const last = [...before.requests.values()].at(-1);
    const when = request ? `during ${nameOf(request)}` : `after ${last ? nameOf(last) : "it had started"}`;
    const subject = (request ?? last)?.subject ?? "process";
    return { subject, requestId: (request ?? last)?.id, message: `the server ${describeExit(event)} ${when}`, stderr };
  },
};

/** stdin closes right after the last reply, so a crash in the server's unfinished work can come during shutdown. */
function crashedWhileStopping({ after, code, signal }: WireEvent & { type: "exit" }, before: ConnectionState): boolean {
  if (after !== "stdin" || code === 0) return false;
  const { stderr, linesSinceMessage, linesSinceStop = 0 } = before;
  const last = (count: number) => stderr.slice(Math.max(0, stderr.length - count)).map(stripVTControlCharacters);
  // A runtime may report the crash before stdin closes, and take a while to exit.
  const lines = last(Math.max(linesSinceStop, last(linesSinceMessage).some(isCrashLine) ? linesSinceMessage : 0));
  const [firstError] = readLevels(lines.join("\n")).errors;
  if (firstError === undefined) return FAULT_SIGNALS.includes(`${signal}`);
  const report = lines.slice(lines.indexOf(firstError));
  // Skip the indented lines: frames and source code may mention stdin whatever the cause was.
  const messages = report.filter((line) => line === firstError || /^\S/.test(line)).join("\n");
  if (END_OF_INPUT.test(messages) || report.some((line) => END_HANDLER.test(line))) return false;
  return report.some((line) => isCrashLine(line) || isStackFrame(line)) || !SHUTDOWN.test(messages);
}
