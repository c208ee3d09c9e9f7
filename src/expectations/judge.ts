import type { Settings } from "../config/settings.js";
import { type Expectation, isJsonPath, splitOutcome, VIEWS } from "../config/validate-expectation.js";
import type { Variables } from "../config/variables.js";
import { formatDuration, parseDuration } from "../core/duration.js";
import { at, isObject, type Json, type JsonObject, listAt, parseJson, partsOf } from "../core/json.js";
import { isTooDeep, withExactNumbers } from "../core/json-data.js";
import { queryValue } from "../core/json-path.js";
import { FIXED_LIMITS } from "../core/limits.js";
import { compareExactly, incomparable } from "../core/mismatch.js";
import { clip, show } from "../core/text.js";
import { textsOf } from "../protocol/messages.js";
import { judgeOutcome } from "./judge-outcome.js";
import { matchValue } from "./match-value.js";
import { firstJson, type Observation, showsException, type UnmetExpectation } from "./observation.js";
import { tokensOf } from "./reply-tokens.js";
import { toUnmet } from "./to-unmet.js";

/** What judging needs besides the step's observation. */
export interface JudgeOptions {
  durationMs: number;
  /** Compares with the saved snapshot. It may save a new one only if `otherwisePassed`. */
  snapshot?(observation: Observation, otherwisePassed: boolean, ignore: string[]): UnmetExpectation[];
}

/** Returns every way in which a step fails its expectation. The step must have succeeded, unless the expectation names an error. */
export function judge(
  expect: Expectation,
  observation: Observation,
  options: JudgeOptions,
  errorNamed = false,
): UnmetExpectation[] {
  if (typeof expect === "string") return judgeShorthand(expect, observation);
  const { error, $anyOf, snapshot, ...rest } = expect;
  const decidedElsewhere = error === undefined && (errorNamed || $anyOf !== undefined);
  const outcome = decidedElsewhere ? undefined : judgeOutcome(error, observation, { namesText: namesText(rest.text) });
  // After an unexpected error, `text` and `data` would differ too, and reporting them would add nothing.
  if (outcome && !error) return [outcome];
  const unmet = [
    ...(outcome ? [outcome] : []),
    ...judgeViews(rest, observation),
    ...judgeTokens(rest.tokens, observation),
    ...judgeExtras(rest, observation, options),
  ];
  if (Array.isArray($anyOf)) {
    const named = errorNamed || Boolean(error);
    const tries = $anyOf.map((each) => judge(each as Expectation, observation, options, named));
    if (tries.every((each) => each.length > 0)) {
      const evidence = tries
        .map((each, index) => `${index + 1}: ${each.map(({ message }) => message).join("; ")}`)
        .join("\n");
      const got = observation.error?.description ?? show(observation.data ?? observation.text);
      unmet.push({ at: ["$anyOf"], message: `expected one of ${tries.length} alternatives, got ${got}`, evidence });
    }
  }
  if (snapshot) {
    const none = [{ at: [], message: "snapshots need a suite file to be saved beside" }];
    unmet.push(
      ...(options.snapshot?.(observation, unmet.length === 0, listAt(snapshot, "ignore").map(String)) ?? none).map(
        (each) => ({
          ...each,
          at: ["snapshot"],
        }),
      ),
    );
  }
  return unmet;
}

function namesText(matcher: Json | undefined): boolean {
  return typeof matcher === "string" || ["$equals", "$contains", "$matches"].some((key) => at(matcher, key));
}

function judgeShorthand(outcome: string, observation: Observation): UnmetExpectation[] {
  const [first, ...texts] = splitOutcome(outcome);
  if (first === "success" && !observation.error) return [];
  const wanted = texts.length > 0 ? texts : [first === "error"];
  const alternatives = `${first === "success" ? "success, or " : ""}an error that contains ${texts.map((text) => show(text)).join(" or ")}`;
  const described = texts.length > 0 ? alternatives : undefined;
  const [failure, ...others] = wanted.map((each) => judgeOutcome(each, observation, { described }));
  return !failure || others.includes(undefined) ? [] : [{ ...failure, at: [] }];
}

/** Judges the keys `text`, `data`, `result` and `calls`, and the keys that are JSONPaths. */
function judgeViews(expect: JsonObject, observation: Observation): UnmetExpectation[] {
  return partsOf(expect).flatMap(([name, matcher]) => {
    const key = `${name}`;
    const view = VIEWS.find((each) => each === key);
    if (!view && !isJsonPath(key)) return [];
    // Without data, a JSONPath always fails. Otherwise `$absent` would pass only because there is nothing to search.
    const hasNoData = !view && observation.data === undefined;
    const value = view ? observation[view] : queryValue(observation.data, key);
    const mismatches = hasNoData ? incomparable("data to look in", undefined) : matchValue(matcher, value);
    const unmet = toUnmet(mismatches, [key], key, value);
    if (view === "text" || view === "calls" || !mismatches.some((mismatch) => mismatch.incomparable)) return unmet;
    const whole = view === "result" ? observation.result : observation.data;
    const evidence =
      whole === undefined
        ? `there is no ${view ?? "data"}${whyNoData(observation.text)}; the text is ${show(observation.text, 300)}`
        : `${view ?? "data"} is ${show(whole, 400)}`;
    return unmet.map((failure, index) => (index === unmet.length - 1 ? { ...failure, evidence } : failure));
  });
}

function whyNoData(text: string): string {
  return isTooDeep(parseJson(text), text) ? `, as its JSON nests more than ${FIXED_LIMITS.dataDepth} levels deep` : "";
}

/** Applies `failsWhen`, for servers that report errors in successful replies. `own` is the step's own `failsWhen`. */
export function markErrors(
  observation: Observation,
  { settings, variables }: { settings: Settings; variables: Variables },
  own?: Json,
): Observation {
  if (observation.error) return observation;
  const marks = (failsWhen?: Json) =>
    failsWhen !== undefined && marksAsError(variables.matcher(failsWhen) as JsonObject, observation);
  if (!marks(settings.failsWhen) && !marks(own)) return observation;
  const { text, data } = observation;
  const description = `a reply that ${own ? "says" : "failsWhen marks as"} an error: ${show(data ?? text, 400)}`;
  return { ...observation, error: { description, unhandled: showsException(text, data) } };
}

/** Whether a reply fits `failsWhen`. */
function marksAsError({ $anyOf, ...views }: JsonObject, observation: Observation): boolean {
  const alternative = (each: Json) => isObject(each) && marksAsError(each, observation);
  return judgeViews(views, observation).length === 0 && (!Array.isArray($anyOf) || $anyOf.some(alternative));
}

function judgeTokens(matcher: Json | undefined, observation: Observation): UnmetExpectation[] {
  if (matcher === undefined) return [];
  const { tokens, exact } = tokensOf(observation);
  const evidence = exact ? undefined : "the reply is so long that its tokens are estimated from samples";
  return toUnmet(matchValue(matcher, tokens), ["tokens"], "tokens").map((unmet) => ({ ...unmet, evidence }));
}

function judgeExtras(
  { within, structuredTextParity }: JsonObject,
  { result, text }: Observation,
  { durationMs }: JudgeOptions,
) {
  const unmet: UnmetExpectation[] = [];
  if (typeof within === "string" && durationMs > (parseDuration(within) ?? 0)) {
    unmet.push({
      at: ["within"],
      message: `expected an answer within ${within}, but it took ${formatDuration(durationMs)}`,
    });
  }
  if (structuredTextParity !== true) return unmet;
  const [structured, written] = [at(result, "structuredContent"), firstJson(textsOf(result))];
  const differences =
    structured === undefined || written === undefined
      ? []
      : compareExactly(withExactNumbers(structured), withExactNumbers(written, text));
  const parity = (message: string, evidence?: string) =>
    unmet.push({ at: ["structuredTextParity"], message, evidence });
  if (structured === undefined) parity("expected structuredContent, but the result has none");
  else if (written === undefined) parity(`expected a text block that is JSON, got ${show(clip(text, 200))}`);
  else if (differences.length > 0) {
    parity(
      "the JSON text block differs from structuredContent",
      toUnmet(differences, [], "text")
        .map(({ message }) => message)
        .join("\n"),
    );
  }
  return unmet;
}
