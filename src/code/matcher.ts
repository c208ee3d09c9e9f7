import { show } from "../core/text.js";
import { formatProblem } from "../report/explain.js";
import type { Expectation } from "../suite/expectation-flaws.js";
import { expectationFlaws } from "../suite/expectation-flaws.js";
import { judge } from "../suite/judge.js";
import { observed } from "./handles.js";
import { placeOf } from "./plan-code.js";

/** The Vitest matcher. Misuse throws, so that `.not` cannot turn it into a pass. */
export function toMatchReply(received: unknown, expectation: Expectation) {
  const seen = typeof received === "object" && received !== null ? observed.get(received) : undefined;
  if (!seen)
    throw new TypeError(
      `toMatchReply takes the whole reply of a call${received instanceof Promise ? ", which must be awaited" : ""}`,
    );
  const place = placeOf("expectation", { expect: expectation }).below("expect");
  const flaws = expectationFlaws(expectation).map((flaw) => formatProblem(place.problem(flaw)));
  if (flaws.length > 0) throw new TypeError(flaws.join("\n"));
  const misses = judge(expectation, seen.observation, { durationMs: seen.durationMs });
  const explained = misses.map(({ message, evidence }) => [message, evidence].filter(Boolean).join("\n")).join("\n");
  return {
    pass: misses.length === 0,
    message: () => seen.redact(explained || `expected the reply not to match ${show(expectation, 400)}`),
  };
}
