import { isDeepStrictEqual } from "node:util";
import { NoVerdict } from "../core/errors.js";
import { type Json, textAt } from "../core/json.js";
import type { Expectation } from "../suite/expectation-flaws.js";
import type { Place } from "../suite/files/place.js";
import type { Miss, Observation } from "../suite/observation.js";
import { assess, type TestScope } from "../suite/run-step.js";
import { Scope } from "../suite/scope.js";
import { stubTemplates, workspaceTemplates } from "../suite/settings.js";
import { observeTogether } from "../suite/steps/parallel.js";
import { namesIn } from "../suite/template.js";
import type { Recorded } from "./recording.js";

export type Verdict = "caught" | "accepted" | "undecided";

/**
 * What the suite would do if one step got another reply. Nothing is sent: later steps keep their recorded replies, which
 * is sound for as long as they would send what they sent.
 */
export function replay(mutated: Recorded, reply: Observation): Verdict {
  const { history, trial } = mutated;
  const replies = new Map<Place, Observation>([[mutated.step.place, reply]]);
  /** The captures that now differ. */
  const changed = new Map<string, Json>();
  try {
    for (let index = history.indexOf(mutated); index < history.length; index++) {
      const recorded = history[index] as Recorded;
      if (changed.size === 0 && recorded.trial !== trial) break;
      if (sendsAny(recorded, [...changed.keys()])) return "undecided";
      const other = recorded.trial === trial ? otherReply(recorded, replies) : undefined;
      if (!other && changed.size === 0) continue;
      const captures = rejudge(recorded, other ?? recorded.observation, changed);
      if (!captures) return "caught";
      const original = captures.size > 0 ? rejudge(recorded, recorded.observation) : undefined;
      for (const [name, value] of captures) {
        if (isDeepStrictEqual(value, original?.get(name))) changed.delete(name);
        else changed.set(name, value);
      }
    }
    return "accepted";
  } catch (error) {
    if (error instanceof NoVerdict) return "undecided";
    throw error;
  }
}

/** A `parallel` yields the replies of its steps. */
function otherReply({ step, history, trial }: Recorded, replies: Map<Place, Observation>): Observation | undefined {
  const { children = [], place } = step;
  if (children.some((child) => replies.has(child.place))) {
    const recorded = (at: Place) => history.find((each) => each.trial === trial && each.step.place === at) as Recorded;
    replies.set(
      place,
      observeTogether(children.map((child) => replies.get(child.place) ?? recorded(child.place).observation)),
    );
  }
  return replies.get(place);
}

/** Whether one of some captures would reach the server, a command or a stub. */
function sendsAny({ step, test: { settings } }: Recorded, captures: string[]): boolean {
  if (captures.length === 0) return false;
  // `wait` picks its notification by its expectation.
  const picks = step.kind.key === "wait" ? step.expect : undefined;
  const templates = {
    fields: step.fields,
    as: step.as,
    picks,
    own: [workspaceTemplates(settings), stubTemplates(settings)],
  };
  const used = namesIn(templates, settings.vars);
  const script = textAt(step.fields, "shell") ?? "";
  return captures.some((name) => used.includes(name) || script.includes(name.replace(/\W/g, "_")));
}

/** What a step would capture from a reply, or `undefined` if it would fail. */
function rejudge({ step, test, durationMs }: Recorded, reply: Observation, changed = new Map<string, Json>()) {
  const { bindings, vars } = test.scope;
  const scope = new Scope({ ...bindings, captures: new Map([...bindings.captures, ...changed]) }, vars);
  const filled = scope.matcher(step.expect ?? {});
  const expect = (step.kind.adapt?.(filled) ?? filled) as Expectation;
  const compare = test.snapshot;
  const snapshot: TestScope["snapshot"] = compare && ((own, value) => compare(own, value, false));
  const misses: Miss[] = [];
  const { captures } = assess({ step, expect, misses, durationMs }, reply, { ...test, scope, snapshot });
  return misses.length === 0 ? captures : undefined;
}
