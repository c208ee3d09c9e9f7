import { at, isObject, type Json, listAt, partsOf } from "../core/json.js";
import { parseData } from "../core/json-data.js";
import { show } from "../core/text.js";
import { withoutStackFrames } from "../core/unhandled-exception.js";
import { ERROR_CODES } from "../protocol/messages.js";
import { matchValue } from "./match-value.js";
import type { Observation, StepError, UnmetExpectation } from "./observation.js";

const plain = (text: string) => text.toLowerCase().replaceAll("_", " ");

/** Flattens data into text. Keys that are false or null are left out, so that `not_found: false` does not match "not found". */
function wordsOf(data: Json | undefined): string {
  if (typeof data !== "object" || data === null) return `${data ?? ""}`;
  const said = partsOf(data).filter(([, value]) => value !== false && value !== null);
  return said
    .map(([key, value]) => (typeof key === "string" ? `${key}: ${wordsOf(value)}` : wordsOf(value)))
    .join("\n");
}

/**
 * Checks that a step gave the error `wanted`, or succeeded if no error is wanted. `namesText` means that another key of the
 * expectation checks the error's text. `described` is how messages describe the acceptable outcomes.
 */
export function judgeOutcome(
  wanted: Json | undefined,
  observation: Observation,
  { namesText = false, described = describeWanted(wanted) }: { namesText?: boolean; described?: string } = {},
): UnmetExpectation | undefined {
  const { error, text, data, unlisted, listed } = observation;
  const isWrongError =
    unlisted !== undefined || error?.unhandled || (listed && error?.code === ERROR_CODES.methodNotFound);
  const kind = isWrongError ? ("wrong-error" as const) : undefined;
  if (wanted === undefined || wanted === false)
    return error && { at: [], message: `expected success, got ${error.description}`, fix: unlisted, kind };
  const failure = (message: string, fix?: string) => ({ at: ["error"], message, fix, kind });
  const expected = `expected ${described}`;
  if (!error) return failure(`${expected}, got a success: ${show(text || data)}`);
  if (unlisted) {
    const fix = `${unlisted} To test an unknown name on purpose, add \`unlisted: true\` to the step.`;
    return failure(`${expected}, but the server does not list this name, so the error proves nothing`, fix);
  }
  if (!fits(wanted, error, observation)) return failure(`${expected}, got ${error.description}`);
  if (error.unhandled && !namesText && !namesException(wanted, observation)) {
    const fix =
      "Make the handler reject this case with an error of its own. If the exception is what you expect, give its text as `error`.";
    return failure(`${expected}, but this is an unhandled exception: ${show(text || data, 400)}`, fix);
  }
  if (!error.onlyIfNamed || names(wanted, error.onlyIfNamed)) return undefined;
  const fix = `If that is what you expect, write error: ${JSON.stringify(error.onlyIfNamed).replace(/"(\w+)":(.*)\}/, " $1: $2 }")}.`;
  return failure(
    `${expected}, got ${error.description}, which matches only if \`error\` names its status or code`,
    fix,
  );
}

/**
 * Whether `wanted` names the exception's own message. Quoted names and stack frames do not count, so `error: name` does not
 * match "Cannot read properties of undefined (reading 'name')".
 */
function namesException(wanted: Json, { text, data }: Observation): boolean {
  const named = isObject(wanted) ? wanted.message : wanted;
  if (typeof named !== "string") return isObject(named);
  const words = plain(withoutStackFrames(`${text}\n${wordsOf(data)}`));
  const unquoted = named.includes("'") ? words : words.replace(/'[^'\s]*'/g, "''");
  return plain(named) !== "error" && unquoted.includes(plain(named));
}

function describeWanted(wanted: Json | undefined): string {
  if (wanted === true) return "an error";
  return typeof wanted === "string" ? `an error that contains ${show(wanted)}` : `the error ${show(wanted)}`;
}

function fits(wanted: Json, { code, status, extraText }: StepError, { text, data }: Observation): boolean {
  if (typeof wanted === "string") {
    if ([code, status].some((number) => number !== undefined && Math.abs(number) === Math.abs(Number(wanted))))
      return true;
    // If the text is JSON, flatten it too. Otherwise it would bring back the keys that `wordsOf` leaves out.
    const parsed = data === undefined ? undefined : parseData(text);
    const prose = parsed === undefined ? text : wordsOf(parsed);
    return plain([prose, wordsOf(data), extraText].join("\n")).includes(plain(wanted));
  }
  if (!isObject(wanted)) return true;
  if ((wanted.code ?? code) !== code || (wanted.status ?? status) !== status) return false;
  if (typeof wanted.message === "string") return plain(text).includes(plain(wanted.message));
  return wanted.message === undefined || matchValue(wanted.message, text).length === 0;
}

function names(wanted: Json, number: { code: number } | { status: number }): boolean {
  if (isObject(wanted)) return wanted.status !== undefined || ("code" in number && wanted.code !== undefined);
  return typeof wanted === "string" && wanted.includes(`${Math.abs("code" in number ? number.code : number.status)}`);
}

/** Whether an expectation, or one of its alternatives, names an HTTP status. */
export function namesStatus(expect: Json | undefined, status: number): boolean {
  const wanted = isObject(expect) ? expect.error : expect;
  if (typeof wanted === "string") return wanted.includes(`${status}`);
  return at(wanted, "status") === status || listAt(expect, "$anyOf").some((each) => namesStatus(each, status));
}
