import type { Layer } from "../config/settings.js";
import { hasVariables } from "../config/variable-syntax.js";
import { Variables } from "../config/variables.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import { at, type Json, type JsonObject, objectAt, partsOf, textAt } from "../core/json.js";
import type { ExampleCall, ExampleTest, PreparingStep } from "../fuzz/starting-point.js";
import { plainUse } from "../server/session.js";
import { parseHooks } from "../steps/parse-hooks.js";
import { runStep } from "../steps/run-step.js";
import { flatten, type Step } from "../steps/step.js";
import { contextOf } from "../steps/test-context.js";
import type { Suite } from "./parse-suite.js";

// What `fuzz` can learn from a suite.

/** The settings that make the world in which a call works. The others, such as `rules` and `timeout`, are for the tests alone. */
const SET_UP_KEYS =
  "server env workspace requires setup teardown backends client auth callers failsWhen secrets delay".split(" ");
/** Of a test with `each`, and of one whose steps `repeat`, the first few say as much as all. */
const [MAX_SETS, MAX_STEPS] = [3, 50];

/** The tests of a suite that call tools, each with the layers that make its set-up. */
export function examplesOf(suite: Suite): { layers: Layer[]; test: ExampleTest }[] {
  const shared = setUpIn(suite.layer);
  return suite.tests.flatMap(({ skip, fails, steps, layer, each = [{}] }) => {
    const usable = usableSteps(flatten(steps)).slice(0, MAX_STEPS);
    const needed = usable.slice(0, usable.findLastIndex((step) => "tool" in step) + 1);
    if ((skip ?? fails) !== undefined || needed.length === 0) return [];
    const layers = [...shared, ...(layer ? setUpIn(layer) : [])];
    const vars = { ...suite.layer.values.vars, ...layer?.values.vars };
    return each.slice(0, MAX_SETS).map((set) => ({ layers, test: { vars: { ...vars, ...set }, steps: needed } }));
  });
}

/** A step that fuzz leaves out may be the check that a later command is safe to run, so no command follows one. */
function usableSteps(steps: Step[]): ExampleTest["steps"] {
  const all = steps.map((step) => callOf(step) ?? preparingStepOf(step));
  const firstLeftOut = all.findIndex(
    (usable, index) => !usable && !steps[index]?.children && steps[index]?.kind.key !== "sleep",
  );
  return all.flatMap((usable, index) =>
    usable && ("tool" in usable || firstLeftOut < 0 || index < firstLeftOut) ? usable : [],
  );
}

/** The part of a layer that is set-up, if it has one. */
function setUpIn(layer: Layer): Layer[] {
  const values = partsOf(layer.values as JsonObject).filter(([key]) => SET_UP_KEYS.includes(`${key}`));
  if (values.length === 0) return [];
  const part = { ...layer, values: { ...Object.fromEntries(values), vars: layer.values.vars } };
  parseHooks(part, []);
  return [part];
}

function expectsError(expect: Json | undefined): boolean {
  return typeof expect === "string" ? expect !== "success" : Boolean(at(expect, "error"));
}

function callOf({ kind, fields, expect, capture, cancelAfter, vars }: Step): ExampleCall | undefined {
  const tool = kind.key === "tool" ? textAt(fields, "tool") : undefined;
  if (tool === undefined || hasVariables(tool) || expectsError(expect) || cancelAfter) return undefined;
  // What a step expects or captures of a view does not hold for the bare reply.
  return { tool, arguments: objectAt(fields, "arguments"), vars, ...(!fields.view && { expect, capture }) };
}

function preparingStepOf(step: Step): PreparingStep | undefined {
  const { kind, fields, expect, capture, timeout, vars: own } = step;
  const prepares = kind.key === "file" ? fields.write !== undefined : ["shell", "run"].includes(kind.key);
  if (!prepares || expectsError(expect)) return undefined;
  const bare = { ...step, capture: undefined, poll: undefined };
  return {
    written: { [kind.key]: fields[kind.key], ...fields, timeout, each: own && [own] },
    capture,
    async run(session, vars) {
      const variables = new Variables(session.environment.variables.bindings, {
        ...session.environment.settings.vars,
        ...vars,
      });
      try {
        return await runStep(bare, { ...contextOf(session.scope.host, plainUse(session)), variables, isHook: true });
      } catch (error) {
        if (error instanceof TestFailed || error instanceof NoVerdict) return undefined;
        throw error;
      }
    },
  };
}
