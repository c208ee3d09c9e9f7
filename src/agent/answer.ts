import { at, isObject, type Json, type JsonObject, listAt, nestsDeeper, parseJson } from "../core/json.js";
import { LIMITS } from "../core/limits.js";
import { count, show, some } from "../core/text.js";
import type { Expectation } from "../suite/expectation-flaws.js";
import { judge, toMisses } from "../suite/judge.js";
import { matchValue } from "../suite/match-value.js";
import type { Miss, Observation } from "../suite/observation.js";
import type { Conversation } from "./conversation.js";

/** The JSON of an answer. Models like to put it in a fence, with or without words around it. */
export function jsonIn(text: string): Json | undefined {
  const fenced = text.split(/^ *```(?:json)? *\r?$/im).filter((_, index) => index % 2 === 1);
  const value = [text, ...fenced.reverse()].map(parseJson).find((each) => each !== undefined);
  return nestsDeeper(value, LIMITS.messageDepth) ? undefined : value;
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
  const evidence = [`called ${some(shown, 6) || "nothing"}`, ...(stopped ? [] : [`answered ${show(text, 400)}`])].join(
    "\n",
  );
  return { text, data: jsonIn(text), calls, result: { model, text, calls }, durationMs, evidence };
}

export function outputMisses(output: JsonObject, { data }: Observation): Miss[] {
  if (data === undefined) return [{ at: ["output"], message: "the answer is not JSON" }];
  return toMisses(matchValue({ $conforms: output }, data), [], "$").map((miss) => ({ ...miss, at: ["output"] }));
}

/** An answer that no result of the server lies behind says nothing of the server, however right it is. */
export function unaidedMisses(expect: Expectation, observation: Observation): Miss[] {
  const { calls = [] } = observation;
  if (calls.some((call) => at(call, "isError") === false) || speaksOfCalls(expect, observation)) return [];
  const message =
    calls.length === 0
      ? "the model called no tool"
      : `no call of the model succeeded (it made ${count(calls.length, "call")})`;
  return [{ at: [], message, fix: "If that is right, say so in `expect.calls`." }];
}

function speaksOfCalls(expect: Json, observation: Observation): boolean {
  const holds = (each: Json) =>
    judge(each as Expectation, observation, { durationMs: observation.durationMs ?? 0 }).length === 0;
  return (
    isObject(expect) &&
    (expect.calls !== undefined ||
      listAt(expect.$anyOf).some((each) => speaksOfCalls(each, observation) && holds(each)))
  );
}
