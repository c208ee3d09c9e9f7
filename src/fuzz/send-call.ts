import { type Json, type JsonObject, mapScalars } from "../core/json.js";
import { clip, shortList } from "../core/text.js";
import type { Observation } from "../expectations/observation.js";
import { callOnlyReads } from "../protocol/read-only.js";
import { FUZZ_RULES } from "../rules/fuzz.js";
import { findingOf } from "../rules/rule.js";
import type { FuzzCall } from "./actions.js";
import { behaviourOfChange, behaviourOfRequest } from "./behaviours.js";
import type { FuzzSession, SendOptions } from "./fuzz-session.js";
import { withFlaw } from "./input/flaws.js";
import type { Exchange } from "./judges/exchange.js";
import { errorText, isSuccess } from "./judges/failure-text.js";
import { BROKEN_QUOTING, hasQuotingError, mayHaveBrokenQuoting, SEARCH_SYNTAX_ERROR } from "./judges/internal-error.js";
import { judgeExchange } from "./judges/judge-exchange.js";
import { changesBetween, type FileChange, type WorkspaceState } from "./workspace-state.js";

/** A server to play actions on. `localize` rewrites the first run's paths, ports and ids for it. */
export interface ReplaySession {
  fuzzSession: FuzzSession;
  localize(value: Json): Json;
  /** The fault has been seen already, and this server only shows which calls it needs. */
  isShrinking?: boolean;
}

/** How long a store that writes in the background gets to catch up. */
export const CATCH_UP_MS = 100;
const READ_CHARACTERS = 4000;
const NOTHING_FOUND = /\bnot found\b|\bno such (?!table|column|function)|\bunknown (?!column)/i;

/** Sends a call, and leaves the judging to the watched rules. */
export async function send(call: FuzzCall, { fuzzSession, localize }: ReplaySession, options: SendOptions = {}) {
  const { target, arguments: args, flaw, as } = call;
  const sent = localize(withFlaw(args, flaw));
  // Check again before sending: a replay fills in values from this server, and a definition may change at any time.
  if (target.restricted && !callOnlyReads(await fuzzSession.definitionOf(target.name), sent)) return undefined;
  return fuzzSession.send(
    "tools/call",
    { name: target.name, arguments: sent },
    { asTask: target.task, as, ...options },
  );
}

/** Whether a reply is a success with the marker in its text or its data. */
export function shows(reply: Observation | undefined, marker: string): boolean {
  return isSuccess(reply) && (reply.text.includes(marker) || !!JSON.stringify(reply.data)?.includes(marker));
}

export async function callAndJudge(call: FuzzCall, replaySession: ReplaySession): Promise<Observation | undefined> {
  const { fuzzSession } = replaySession;
  const { name, markedReadOnly } = call.target;
  const before = markedReadOnly || !replaySession.isShrinking ? fuzzSession.readWorkspace() : undefined;
  const exchange = await exchangeOf(call, replaySession);
  // The TypeScript SDK refuses a task's invalid arguments as if the tool had built a bad result.
  if (call.flaw && call.target.task) fuzzSession.withdraw(({ kind }) => kind === "refused-task");
  if (exchange && !(await reportBrokenQuoting(exchange, replaySession)))
    for (const finding of judgeExchange(exchange, fuzzSession.storedData)) fuzzSession.report(finding);
  const changes = before ? await changesSince(before, fuzzSession) : [];
  const requests = exchange?.upstream ?? [];
  fuzzSession.behaviours.add(name, ...new Set(changes.map(behaviourOfChange)), ...requests.map(behaviourOfRequest));
  if (markedReadOnly && changes.length > 0) {
    const described = changes.map(({ kind, path }) => `${kind} ${path}`);
    const message = `the tool is marked read-only, but it ${shortList(described, 3)}`;
    fuzzSession.report(findingOf(FUZZ_RULES.readOnlyWrote, { subject: name, message, variant: "" }));
  }
  return exchange?.reply;
}

async function changesSince(before: WorkspaceState, fuzzSession: FuzzSession): Promise<FileChange[]> {
  const after = fuzzSession.readWorkspace();
  // Finding the logs takes time, and most calls change nothing.
  if (changesBetween(before, after, []).length === 0) return [];
  return changesBetween(before, after, await fuzzSession.logFiles());
}

async function exchangeOf(call: FuzzCall, replaySession: ReplaySession): Promise<Exchange | undefined> {
  const { fuzzSession } = replaySession;
  await fuzzSession.sideEffects();
  const reply = await send(call, replaySession);
  return reply && { call, reply, text: reply.text.slice(0, READ_CHARACTERS), ...(await fuzzSession.sideEffects()) };
}

/** A tool that takes a query as such refuses most texts. One that pastes a text into a query works once the quotes are gone. */
async function reportBrokenQuoting(exchange: Exchange, replaySession: ReplaySession): Promise<boolean> {
  if (!mayHaveBrokenQuoting(exchange)) return false;
  const { call, reply } = exchange;
  const unquoted = mapScalars(call.arguments, (each) => (typeof each === "string" ? each.replaceAll("'", "") : each));
  const control = await exchangeOf({ ...call, arguments: unquoted as JsonObject }, replaySession);
  if (!control || hasQuotingError(control)) return false;
  if (!isSuccess(control.reply) && !NOTHING_FOUND.test(errorText(control.reply))) return false;
  const details = {
    subject: call.target.name,
    message: "an apostrophe in an argument breaks a query or a command, and the same call without it does not",
    variant: BROKEN_QUOTING,
    evidence: reply.error?.description ?? clip(exchange.text, 400),
    stderr: hasQuotingError({ text: exchange.text, stderr: [] }) ? undefined : exchange.stderr.slice(-12).join("\n"),
    fix: "Pass values as parameters, and never paste them into the text of a query or a command.",
  };
  const ofSearch = [exchange.text, ...exchange.stderr].some((each) => SEARCH_SYNTAX_ERROR.test(each)) && {
    severity: "warning" as const,
    fix: "Quote the words before a full-text search, unless callers are meant to use the search syntax.",
  };
  replaySession.fuzzSession.report(findingOf(FUZZ_RULES.internalError, { ...details, ...ofSearch }));
  return true;
}
