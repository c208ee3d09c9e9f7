// Writes a call that was really made as a step of a suite.

import type { Expectation } from "../config/validate-expectation.js";
import { referencesIn } from "../config/variable-syntax.js";
import { at, isObject, type Json, type JsonObject, objectAt, partsOf, textAt } from "../core/json.js";
import { isSecretName } from "../core/secret-detection.js";
import { judge } from "../expectations/judge.js";
import type { Observation } from "../expectations/observation.js";
import { QUESTIONS } from "../protocol/messages.js";
import type { ScriptedAnswer } from "../server/client-offer.js";
import { answerProblems, unaskedKeys } from "../steps/answer-problems.js";
import type { CallSanitizer } from "./call-sanitizer.js";
import { expectationOf, MAY_BE_SECRET, NOTHING_STABLE } from "./infer-expectation.js";
import type { WrittenStep } from "./saved-test.js";
import { textMatcher } from "./text-matcher.js";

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

/** The keys of a step that say what to send. `write` turns a value into what a suite writes. */
export function requestOf(call: Omit<FinishedCall, "observation">, write: (value: Json) => Json): JsonObject {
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

export interface ExpectedReply {
  expect?: JsonObject;
  /** What the reader of the test should know about it. */
  note?: string;
}

/** Whether an expectation holds for a reply, with its variables as a run will have them. */
export function holdsFor(expect: JsonObject, observation: Observation, { variables }: CallSanitizer): boolean {
  return judge(variables.matcher(expect) as Expectation, observation, { durationMs: 0 }).length === 0;
}

/** What to expect of a call, as `init` chooses it. `views` are those of the reply, as a suite writes them. */
export function expectedOf(
  { name, observation }: FinishedCall,
  views: JsonObject,
  sanitizer: CallSanitizer,
): ExpectedReply {
  const holds = (expect: JsonObject) => holdsFor(expect, observation, sanitizer);
  const { error } = observation;
  if (error?.unhandled)
    return {
      note: `This failed when it was saved, with an unhandled exception: ${sanitizer.prose(observation.text, 160)}`,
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
