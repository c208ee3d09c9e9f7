import type { Layer } from "../config/settings.js";
import type { Problem } from "../core/errors.js";
import { isAsk } from "./kinds/ask.js";
import { parseSteps } from "./parse-step.js";
import type { Step } from "./step.js";

const HOOKS = {
  globalSetup: "global set-up",
  setup: "set-up",
  teardown: "teardown",
  globalTeardown: "global teardown",
} as const;

export type Hook = keyof typeof HOOKS;

const parsed = new WeakMap<Layer, Map<Hook, Step[]>>();

/** Reads a layer's set-up and teardown steps, and adds what is wrong with them to `problems`. */
export function parseHooks(layer: Layer, problems: Problem[]): void {
  const hooks = (Object.keys(HOOKS) as Hook[]).filter((hook) => layer.values[hook] !== undefined);
  parsed.set(
    layer,
    new Map(
      hooks.map((hook) => [
        hook,
        parseSteps(layer.place.below(hook), (number) => `${HOOKS[hook]} step ${number}`, problems),
      ]),
    ),
  );
  for (const { place } of hooks.flatMap((hook) => stepsOf([layer], hook)).filter(isAsk))
    problems.push(
      place.problem({ at: ["ask"], onKey: true, message: "`ask` can only be used in the steps of a test" }),
    );
}

/** Set-up runs from the outermost layer in, and teardown from the innermost out. */
export function stepsOf(layers: Layer[], hook: Hook): Step[] {
  return (hook === "teardown" ? layers.toReversed() : layers).flatMap((layer) => parsed.get(layer)?.get(hook) ?? []);
}
