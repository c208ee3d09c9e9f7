import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { at, partsOf, textAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import { isSystemError } from "../../environment/file-error.js";
import { wordsIn } from "../../protocol/split-words.js";
import { anyOf } from "../input/invented-names.js";
import { type Exchange, runsCode, sentTexts, type Verdict } from "./exchange.js";
import { judgesInput, mayBeStored } from "./failure-subject.js";
import { APOLOGY, failureIn } from "./failure-text.js";

/** What the server may have stored, and so may rightly give back. */
export interface StoredData {
  workspace: string;
  sentFailures: Set<string>;
}

/** Openings that no title or report has, unlike "Error handling" or "Missing values". */
const PLAIN_FAILURE = anyOf(
  /^[^\w#]*(\w*error\W{0,3}(:|\(|\[|- |\d{3}\b)|error (while|in|during|from|\w+ing)\b[^\n]*:|(\w+ ){1,2}(error|failed):)/,
  /^[^\w#]*((failed|unable) to|invalid|missing required) \w/,
  APOLOGY,
);
/** A longer text is more likely a document that begins with such words. */
const LONGEST_FAILURE = 2000;
/** An object with more keys, or with one of a record's keys, describes a thing, such as a job that failed. */
const MAX_FAILURE_KEYS = 5;
const RECORD_KEYS = ["id", "name", "title"];
/** A record of one of these may say that it failed, and why. */
const MAY_FAIL = /^(job|task|run|build|deployment|pipeline|workflow|payment)$/;
/** An argument such as `level: "error"` asks for a reply that reads as an error. */
const ABOUT_ERRORS = /^\W*(\w*error|fail|invalid|missing)/i;
const LARGEST_FILE = 2 ** 20;

/** A failure that the model, and every client, is told is a success. */
export function errorAsSuccess(exchange: Exchange, stored: StoredData): Verdict {
  const { call, reply, text, upstream } = exchange;
  const failsWhen = call.flaw || reply.error ? undefined : failureIn(reply);
  if (!failsWhen || repeatsData(exchange, stored)) return undefined;
  const message = "the reply reports a failure, but lacks `isError`";
  const evidence = `a success: ${show(text || reply.data, 400)}`;
  if (runsCode(call) || judgesInput(call)) {
    const fix =
      "No change is needed if the reply is the tool's assessment of its input. If the tool itself failed, set `isError: true`.";
    return { severity: "note", message: "the reply reads as a failure, and lacks `isError`", evidence, fix };
  }
  // FastMCP gives a tool's text a second time, as the data `{ result: TEXT }`.
  const isData = "data" in failsWhen && textAt(reply.data, "result") !== reply.text;
  const isPlain = isData ? isOnlyFailure(exchange) : PLAIN_FAILURE.test(text) && text.length <= LONGEST_FAILURE;
  const upstreamFailed = upstream.some(({ failed }) => failed);
  if (isPlain && (upstreamFailed || !mayBeStored(exchange))) return { message, evidence };
  return { severity: "warning", message: "the reply reads as a failure, and lacks `isError`", evidence };
}

function isOnlyFailure({ call: { target }, reply: { data } }: Exchange): boolean {
  const mayHaveFailed = target.effect === "reads" && wordsIn(target.name).some((word) => MAY_FAIL.test(word));
  const keys = partsOf(data).flatMap(([key, value]) => (value === null ? [] : `${key}`));
  const saysSo = at(data, "success") === false || at(data, "ok") === false;
  const namesThing = keys.some((key) => RECORD_KEYS.includes(wordsIn(key).at(-1) ?? ""));
  return (
    keys.length <= MAX_FAILURE_KEYS && (!namesThing || (saysSo && !mayHaveFailed && at(data, "error") !== undefined))
  );
}

function repeatsData({ call, reply, text }: Exchange, { workspace, sentFailures }: StoredData): boolean {
  const sent = sentTexts(call);
  if (sent.some(({ value }) => ABOUT_ERRORS.test(value))) return true;
  const whole = `${text}\n${JSON.stringify(reply.data) ?? ""}`;
  if ([...sentFailures].some((each) => whole.includes(each))) return true;
  const [line = ""] = text.trim().split("\n");
  return (
    line !== "" && sent.some(({ slot, value }) => slot.role === "path" && fileHas(resolve(workspace, value), line))
  );
}

function fileHas(path: string, text: string): boolean {
  try {
    const stats = statSync(path);
    return stats.isFile() && (stats.size > LARGEST_FILE || readFileSync(path, "utf8").includes(text));
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return false;
  }
}
