import type { Expectation } from "../config/validate-expectation.js";
import {
  at,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  nestsDeeper,
  objectAt,
  parseJson,
  partsOf,
} from "../core/json.js";
import { FIXED_LIMITS } from "../core/limits.js";
import { count, shortList, show } from "../core/text.js";
import { totalOf } from "../core/token-costs.js";
import { countDefinitions } from "../environment/tokenizer.js";
import { judge } from "../expectations/judge.js";
import { matchValue } from "../expectations/match-value.js";
import type { Observation, UnmetExpectation } from "../expectations/observation.js";
import { toUnmet } from "../expectations/to-unmet.js";
import type { Conversation } from "./conversation.js";

/** Parses the JSON in an answer. Models often put it in a code fence, sometimes with text around it. */
export function jsonIn(text: string): Json | undefined {
  const fenced = text.split(/^ *```(?:json)? *\r?$/im).filter((_, index) => index % 2 === 1);
  const value = [text, ...fenced.reverse()].map(parseJson).find((each) => each !== undefined);
  return nestsDeeper(value, FIXED_LIMITS.dataDepth) ? undefined : value;
}

export function observeAnswer(
  { answer: text, calls, stopped }: Conversation,
  model: string,
  durationMs: number,
): Observation {
  const shown = calls.map(
    ({ tool, arguments: args, isError, text }) =>
      `${tool} ${show(args, 120)}${isError ? ` (error: ${show(text, 120)})` : ""}`,
  );
  const evidence = [
    `called ${shortList(shown, 6) || "nothing"}`,
    ...(stopped ? [] : [`answered ${show(text, 400)}`]),
  ].join("\n");
  return { text, data: jsonIn(text), calls, result: { model, text, calls }, durationMs, evidence };
}

export function outputFailures(output: JsonObject, { data }: Pick<Observation, "data">): UnmetExpectation[] {
  const failures =
    data === undefined
      ? [{ message: "the answer is not JSON" }]
      : toUnmet(matchValue({ $conforms: output }, data), [], "$");
  const fix = "The model did not follow `output`. Simplify that schema, or name a more capable model.";
  return failures.map((failure) => ({ ...failure, at: ["output"], fix }));
}

/** Fails an answer that came without a successful tool call. Even if it is right, it says nothing about the server. */
export function noToolUseFailures(
  expect: Expectation,
  observation: Observation,
  inputTokens: number,
  offered: JsonObject,
): UnmetExpectation[] {
  const { calls = [] } = observation;
  if (calls.some((call) => at(call, "isError") === false) || allowsNoToolUse(expect, observation)) return [];
  const message =
    calls.length === 0
      ? "the model called no tool"
      : `none of the model's calls succeeded (it made ${count(calls.length, "call")})`;
  // An endpoint whose chat template does not support tools accepts them, and silently leaves them out.
  const fix =
    calls.length > 0
      ? "Read the errors that the model got. If they are right, say so in `expect.calls`, with isError: true."
      : inputTokens > 0 && inputTokens < leastTokensOf(offered)
        ? `The endpoint counted only ${count(inputTokens, "token")} of input, too few to include the tools. Check that the endpoint and this model support tools.`
        : "Check that a tool's name and description match the prompt. If no call is needed, say so in `expect.calls`, with [] or { $length: { $gte: 0 } }.";
  return [{ at: ["ask"], message, fix }];
}

/**
 * Whether `expect.calls` explicitly allows a run without a successful call. Forbidding a tool or limiting the number of
 * calls does not count, although both hold with no calls: adding such a check must not weaken a test.
 */
function allowsNoToolUse(expect: Json, observation: Observation): boolean {
  if (!isObject(expect)) return false;
  const { calls = [], durationMs = 0 } = observation;
  const successes = calls.map((call) => ({ ...objectAt(call), isError: false }));
  const holds = (each: Json) => judge(each as Expectation, observation, { durationMs }).length === 0;
  const own =
    expect.calls !== undefined &&
    (calls.length === 0 ? namesNone(expect.calls) : matchValue(expect.calls, successes).length > 0);
  return own || listAt(expect.$anyOf).some((each) => allowsNoToolUse(each, observation) && holds(each));
}

function namesNone(matcher: Json | undefined): boolean {
  if (!isObject(matcher)) return Array.isArray(matcher) && matcher.length === 0;
  const { $equals, $length, $anyOf, $allOf } = matcher;
  const hasZero = (part: Json | undefined): boolean => part === 0 || partsOf(part).some(([, each]) => hasZero(each));
  return (
    hasZero($length) ||
    at($length, "$lt") === 1 ||
    namesNone($equals) ||
    [...listAt($anyOf), ...listAt($allOf)].some(namesNone)
  );
}

/** A lower bound on the tokens that the tools take. Half of our count allows for any way to format them. */
function leastTokensOf(offered: JsonObject): number {
  const tools = partsOf(offered.tools).map(([name, tool]) => ({ ...objectAt(tool), name }));
  return totalOf(countDefinitions({ tools })) / 2;
}
