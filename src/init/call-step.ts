// Writes a call that was really made as a step of a suite.

import { placeWithoutFile } from "../config/files/located-value.js";
import { type Expectation, expectationErrors } from "../config/validate-expectation.js";
import { literal, referencesIn } from "../config/variable-syntax.js";
import type { Problem } from "../core/errors.js";
import {
  at,
  isObject,
  type Json,
  type JsonObject,
  mapScalars,
  nestsDeeper,
  objectAt,
  partsOf,
  textAt,
} from "../core/json.js";
import type { Limits } from "../core/limits.js";
import { isSecretName } from "../core/secret-detection.js";
import { LONGEST_READ } from "../core/volatile-values.js";
import { judge } from "../expectations/judge.js";
import type { Observation } from "../expectations/observation.js";
import { QUESTIONS } from "../protocol/messages.js";
import type { ScriptedAnswer } from "../server/client-offer.js";
import { answerProblems, unaskedKeys } from "../steps/answer-problems.js";
import { parseStep } from "../steps/parse-step.js";
import type { CallSanitizer } from "./call-sanitizer.js";
import { expectationOf, MAY_BE_SECRET, NOTHING_STABLE } from "./infer-expectation.js";
import type { WrittenStep } from "./saved-test.js";
import { textMatcher } from "./text-matcher.js";
import { GAP } from "./text-sanitizer.js";

/** How deep a step lies in a suite, with a level for its own keys. */
const STEP_DEPTH = 5;
const MAX_WIDTH = 50;
const MAX_PARTS_READ = 200;

/** A call of a tool or a prompt, or the read of a resource, with its reply. */
export interface FinishedCall {
  kind: "tool" | "resource" | "prompt";
  /** The name, or the URI. */
  name: string;
  arguments?: JsonObject;
  /** The server's questions along the way, each with the client's result. */
  answered: { question: JsonObject; result: JsonObject }[];
  task?: boolean;
  /** The server is not known to list the name or an argument. */
  unlisted?: boolean;
  observation: Observation;
}

/** A value as a suite writes it if nothing in it is a variable. */
export const asLiteral = (value: Json) =>
  mapScalars(value, (each) => (typeof each === "string" ? literal(each) : each), literal);

/** The keys of a step that say what to send. `write` turns a value into what a suite writes. */
export function requestKeysOf(call: Omit<FinishedCall, "observation">, write: (value: Json) => Json): JsonObject {
  const answer = call.answered
    .map(({ question, result }) => answerOf(question, result, write))
    .filter((each) => each !== undefined);
  const keys = {
    [call.kind]: write(call.name),
    arguments: partsOf(call.arguments).length > 0 ? write(call.arguments ?? {}) : undefined,
    task: call.task || undefined,
    unlisted: call.unlisted || undefined,
    answer: answer.length > 0 ? answer : undefined,
  };
  return Object.fromEntries(partsOf(keys));
}

function answerOf(question: JsonObject, result: JsonObject, write: (value: Json) => Json): JsonObject | undefined {
  const kind = QUESTIONS[`${question.method}`];
  if (kind === "elicitation") {
    const action = ["accept", "decline"].includes(`${result.action}`) ? `${result.action}` : "cancel";
    const content = isObject(result.content) ? result.content : undefined;
    const given: ScriptedAnswer = { elicitation: { action, content } };
    const invalid = [...answerProblems(question, given), ...unaskedKeys(question, given)].length > 0 || undefined;
    const when = at(question, "params", "mode") === "url" ? { mode: "url" } : undefined;
    return { when, elicitation: { action, content: content && write(content), invalid } };
  }
  if (kind !== "sampling") return undefined;
  const blocks = [result.content ?? []].flat();
  const text = blocks.flatMap((block) => textAt(block, "text") ?? []).join("\n");
  const uses = blocks.filter((block) => at(block, "type") === "tool_use");
  const calls = uses.map((use) => ({ tool: at(use, "name"), arguments: objectAt(use, "input") }));
  return { sampling: write(calls.length > 0 ? { calls, text: text || undefined } : text) };
}

/**
 * Why a suite could not hold a step, if that is so. One such step would make the whole file invalid, and with it every later
 * `--save` to that file.
 */
export function whyUnwritable(step: JsonObject, limits: Limits): string | undefined {
  if (nestsDeeper(step, limits.suiteDepth - STEP_DEPTH)) return "it nests deeper than a suite may";
  if (hasHugeNumber(step)) return "it has a number that is too large to keep exactly";
  const problems: Problem[] = [];
  parseStep(placeWithoutFile(mapScalars(step, (scalar) => scalar)), undefined, problems);
  return problems[0]?.message;
}

const hasHugeNumber = (value: Json): boolean =>
  typeof value === "number"
    ? Math.abs(value) > Number.MAX_SAFE_INTEGER
    : partsOf(value).some(([, part]) => hasHugeNumber(part));

/** As much of a large value as an expectation is made from, so that a huge reply is saved as quickly as any other. */
export function startOf(whole: Json): Json {
  let left = MAX_PARTS_READ;
  const cut = (value: Json): Json => {
    if (typeof value === "string") return value.length > LONGEST_READ ? value.slice(0, 2 * LONGEST_READ) + GAP : value;
    if (typeof value !== "object" || value === null) return value;
    const parts = partsOf(value)
      .slice(0, left-- > 0 ? MAX_WIDTH : 1)
      .map(([key, part]) => [key, cut(part)] as const);
    return Array.isArray(value) ? parts.map(([, part]) => part) : Object.fromEntries(parts);
  };
  return cut(whole);
}

export interface ExpectedReply {
  expect?: JsonObject;
  /** What the reader of the test should know about it. */
  note?: string;
}

/** Whether an expectation holds for a reply, with its variables as a run will have them. */
export function holdsFor(expect: JsonObject, observation: Observation, { variables }: CallSanitizer): boolean {
  if (hasHugeNumber(expect) || expectationErrors(expect, "all").length > 0) return false;
  return judge(variables.matcher(expect) as Expectation, observation, { durationMs: 0 }).length === 0;
}

/** What to expect of a call, as `init` chooses it. `template` writes a part of the reply as a suite does. */
export function expectedOf(
  { name, observation }: FinishedCall,
  template: (value: Json) => Json,
  sanitizer: CallSanitizer,
): ExpectedReply {
  const { text, data, result, error } = observation;
  const views = objectAt(template(startOf({ text, data, result })));
  const holds = (expect: JsonObject) => holdsFor(expect, observation, sanitizer);
  if (error?.unhandled)
    return {
      note: `This failed when it was saved, with an unhandled exception: ${sanitizer.prose(text, 160)}`,
    };
  if (error) {
    const wanted = error.onlyIfNamed ?? (error.code === undefined ? true : { code: error.code });
    const withText = { error: wanted, text: textMatcher([textAt(views, "text") ?? ""], sanitizer) };
    return { expect: holds(withText) ? withText : { error: wanted } };
  }
  if (isSecretName(name)) return { note: MAY_BE_SECRET };
  const { expect, specific } = expectationOf([{ views, holds }], sanitizer);
  return { expect, note: specific ? undefined : NOTHING_STABLE };
}

/** Joins the parts of a step. Its comment names the environment variables that it needs. */
export function writtenStep(request: JsonObject, { expect, note }: ExpectedReply, capture?: JsonObject): WrittenStep {
  const needed = new Set(referencesIn(request).flatMap(({ name }) => /^env\.(.*)/.exec(name)?.[1] ?? []));
  const notes = [...[...needed].map((name) => `Set ${name} in the environment or in .env.`), ...(note ? [note] : [])];
  return { step: { ...request, expect, capture }, notes };
}
