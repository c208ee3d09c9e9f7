import * as z from "zod";
import { callerChoiceSchema } from "../config/caller-settings.js";
import type { LocatedValue } from "../config/files/located-value.js";
import { definedAs, duration, expectation, expectationOf } from "../config/schema-parts.js";
import { inputErrorsOf, unknownKey } from "../config/validate.js";
import { soleReference } from "../config/variable-syntax.js";
import type { Problem } from "../core/errors.js";
import { at, isObject, type JsonObject, listAt, objectAt } from "../core/json.js";
import type { InputError } from "../core/match.js";
import { show } from "../core/text.js";
import { captureSchema } from "../expectations/capture.js";
import { STEP_KINDS } from "./kinds/all.js";
import { flatten, isCancellable, type Step, type StepKind } from "./step.js";
import { COPY_KEYS, copiesOf } from "./step-copies.js";

export const COMMON_STEP_KEYS = {
  expect: expectation
    .optional()
    .describe("What the step's result must match. The step must succeed, unless this names an error."),
  capture: captureSchema
    .optional()
    .describe(
      "Saves values from the step's result as variables. Each key is a variable's name. Each value is a JSONPath into `data`, `{ text: REGEX }` or `{ result: JSONPATH }`. A capture needs exactly one match.",
    ),
  timeout: duration
    .optional()
    .describe(
      "The time limit for one attempt of this step. A request that times out is cancelled. Default: the `timeout` setting, or else 30s, or 5m for `run`, `shell`, `start` and `ask`.",
    ),
  poll: duration
    .optional()
    .describe("Repeats the step until it passes, for at most this long. A step without `poll` is never retried."),
  cancelAfter: duration
    .optional()
    .describe(
      "Cancels the request this long after it was sent. The step fails if the reply arrives first. It cannot be used with `expect`, `capture` or `poll`.",
    ),
  as: callerChoiceSchema
    .optional()
    .describe(
      "The caller that sends the request: a name from `callers`, `anonymous`, or a map with the keys of a caller.",
    ),
};

/** Polling would ask until the model happens to be right. */
export const ASK_KEYS = {
  expect: expectationOf("ask")
    .optional()
    .describe(
      "What the model must do and answer. Besides `text` and `data`, it can have `calls`, which matches the model's tool calls, and `judge`, which is a rubric for a grading model.",
    ),
  poll: z
    .custom(() => false, "`ask` cannot be polled: set `agent.runs` and `agent.threshold`")
    .meta(definedAs("refused"))
    .optional(),
};

const KINDS: StepKind[] = STEP_KINDS;

/** Returns a parser for steps. `extraKeys` are other keys that are allowed next to the step's own, as in a test of one step. */
export function stepParser(extraKeys: z.ZodRawShape = {}) {
  const schemas = new Map<string, z.ZodType>();
  /** With `keys`, the schema leaves out the other optional keys. Most steps use 4 of about 40, and zod visits each. */
  const schemaOf = (kind: StepKind, keys?: string[]) => {
    const id = `${KINDS.indexOf(kind)} ${kind.key} ${keys}`;
    const known = schemas.get(id);
    if (known) return known;
    const shape: z.ZodRawShape = {
      ...kind.shape,
      ...COMMON_STEP_KEYS,
      ...(kind.key === "ask" && ASK_KEYS),
      ...extraKeys,
    };
    const used = Object.entries(shape).filter(
      ([key, part]) => !keys || keys.includes(key) || !(part instanceof z.ZodOptional),
    );
    const schema = z.strictObject(Object.fromEntries(used));
    schemas.set(id, schema);
    return schema;
  };
  return (
    place: LocatedValue,
    label: string | undefined,
    problems: Problem[],
    value = place.value,
    given?: StepKind,
  ): Step | undefined => {
    const refuse = (errors: InputError[]) => void problems.push(...errors.map((error) => place.problem(error)));
    if (!isObject(value))
      return refuse([{ at: [], message: `expected a step, such as { tool: NAME }, got ${show(value, 60)}` }]);
    const [kind, second] = given ? [given] : KINDS.filter(({ key }) => value[key] !== undefined);
    if (!kind) return refuse(kindless(value, Object.keys(extraKeys)));
    if (second) {
      return refuse([
        {
          at: [second.key],
          onKey: true,
          message: `a step does one thing, but this has both ${kind.key} and ${second.key}`,
        },
      ]);
    }
    // A field that is only a variable is checked once it has a value.
    const later = ({ at: path, onKey }: InputError) =>
      !onKey && (`${path[0]}` in kind.shape || path[0] === "as") && soleReference(at(value, ...path));
    const isValid = schemaOf(kind, Object.keys(value)).safeParse(value).success;
    const errors = (isValid ? [] : inputErrorsOf(schemaOf(kind), value)).filter(
      (error) => kind.key === "parallel" || !later(error),
    );
    if (errors.length > 0) return refuse(errors);
    const conflict = conflictIn(value, kind);
    if (conflict) return refuse([{ at: [conflict.key], onKey: true, message: conflict.message }]);
    const { expect, capture, timeout, poll, cancelAfter, as } = value as Partial<Step>;
    const step = { kind, fields: {}, expect, capture, timeout, poll, cancelAfter, as, label, place };
    if (kind.key === "parallel") return { ...step, children: parseChildren(place.below("parallel"), label, problems) };
    return { ...step, fields: Object.fromEntries(Object.entries(value).filter(([key]) => key in kind.shape)) };
  };
}

/** A key that is valid by itself, but means nothing in this step. */
function conflictIn(value: JsonObject, kind: StepKind): { key: string; message: string } | undefined {
  if (value.as !== undefined && !kind.uses)
    return { key: "as", message: `\`${kind.key}\` sends the server no request of its own, so it takes no \`as\`` };
  if (value.never !== undefined && value.capture !== undefined)
    return { key: "capture", message: "a step with `never` receives nothing, so it has nothing to capture" };
  if (value.cancelAfter === undefined) return undefined;
  if (!isCancellable(kind))
    return { key: "cancelAfter", message: `\`${kind.key}\` has no request that can be cancelled` };
  const key = ["expect", "capture", "poll"].find((each) => value[each] !== undefined);
  return key === undefined
    ? undefined
    : { key, message: `a cancelled request has no reply, so the step takes no \`${key}\`` };
}

export const parseStep = stepParser();
const parseListedStep = stepParser(COPY_KEYS);

export function parseSteps(list: LocatedValue, labelOf: (number: number) => string, problems: Problem[]): Step[] {
  return listAt(list.value).flatMap((value, index) => {
    const step = parseListedStep(list.below(index), labelOf(index + 1), problems);
    return step ? copiesOf(step, objectAt(value), problems) : [];
  });
}

function parseChildren(list: LocatedValue, label: string | undefined, problems: Problem[]): Step[] {
  const children = parseSteps(list, (number) => (label ? `${label}.${number}` : `step ${number}`), problems);
  for (const { kind, place } of flatten(children)) {
    if (kind.key === "restart" || kind.key === "ask")
      problems.push(place.problem({ message: `\`${kind.key}\` cannot run in parallel with other steps` }));
  }
  return children;
}

function kindless(value: JsonObject, extraKeys: string[]): InputError[] {
  const names = KINDS.map(({ key }) => key);
  const valid = [
    ...new Set([
      ...names,
      ...extraKeys,
      ...Object.keys(COMMON_STEP_KEYS),
      ...KINDS.flatMap(({ shape }) => Object.keys(shape)),
    ]),
  ];
  const unknown = Object.keys(value).filter((key) => !valid.includes(key));
  if (unknown.length > 0) return unknown.map((key) => unknownKey([], key, valid));
  return [
    {
      at: [],
      message: "this does nothing",
      fix: `Give it ${extraKeys.includes("steps") ? "`steps`, or " : ""}one of: ${names.join(", ")}.`,
    },
  ];
}
