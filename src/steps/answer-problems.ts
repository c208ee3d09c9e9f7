// Whether a scripted answer is one that a real client could give. A test that sends another proves nothing about real use.

import type { JsonObject } from "../core/json.js";
import { at, formatPath, isObject, listAt, objectAt, textAt } from "../core/json.js";
import { nearest } from "../core/nearest-name.js";
import { show } from "../core/text.js";
import type { UnmetExpectation } from "../expectations/observation.js";
import { QUESTIONS } from "../protocol/messages.js";
import { validatePartly } from "../protocol/partial-validation.js";
import { describeProblem } from "../protocol/schema-problems.js";
import { unknownArguments } from "../protocol/unknown-arguments.js";
import type { ScriptedAnswer } from "../server/client-offer.js";

/** What is wrong with an answer. `at` starts inside the answer. */
export function answerProblems(question: JsonObject, { elicitation, sampling }: ScriptedAnswer): UnmetExpectation[] {
  const params = objectAt(question, "params");
  if (QUESTIONS[`${question.method}`] === "elicitation") return elicitation ? formProblems(params, elicitation) : [];
  const offered = listAt(params, "tools").flatMap((tool) => textAt(tool, "name") ?? []);
  return (typeof sampling === "object" ? (sampling.calls ?? []) : []).flatMap(({ tool }, index) =>
    offered.includes(tool)
      ? []
      : {
          at: ["sampling", "calls", index, "tool"],
          message: `the sampling request offers no tool "${tool}"`,
          fix: nearest(tool, offered) || undefined,
        },
  );
}

/** Each key of an accepted form that the question does not ask for. A default answer may have more, for other questions. */
export function unaskedKeys(question: JsonObject, { elicitation }: ScriptedAnswer): UnmetExpectation[] {
  if (elicitation?.action !== "accept" || elicitation.invalid) return [];
  return unknownArguments(at(question, "params", "requestedSchema"), elicitation.content).map(({ path, known }) => ({
    at: ["elicitation", "content", ...path],
    onKey: true,
    message: `the question does not ask for "${formatPath(path)}"`,
    fix: `${nearest(`${path.at(-1)}`, known)} ${IF_MEANT}`.trim(),
  }));
}

const IF_MEANT = "To send it on purpose, add `invalid: true` beside `action`.";

function formProblems(
  { requestedSchema }: JsonObject,
  { action, content = {}, invalid }: NonNullable<ScriptedAnswer["elicitation"]>,
): UnmetExpectation[] {
  if (action !== "accept" || invalid || !isObject(requestedSchema)) return [];
  const verdict = validatePartly(requestedSchema, content);
  return (typeof verdict === "string" ? [] : verdict.violations).map((violation) => ({
    at: ["elicitation"],
    message: `the answer does not match the question's schema: ${describeProblem(violation)}`,
    evidence: `requestedSchema: ${show(requestedSchema, 600)}`,
    fix: IF_MEANT,
  }));
}
