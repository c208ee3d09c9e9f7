import { groupBy } from "../core/group-by.js";
import { type Json, type JsonObject, partsOf } from "../core/json.js";
import type { Trial } from "../runner/trial.js";
import type { Tried } from "../suite/observer.js";
import { requestOf, type StepRequest } from "../suite/request-of.js";
import { Scope } from "../suite/scope.js";
import type { Session } from "../suite/session.js";

/** In characters of JSON. Each mutant costs a pass over the whole reply. */
export const LARGEST_REPLY = 1_000_000;

/** A step that passed, with all that is needed to judge it again. Its scope is as it was then. */
export interface Recorded extends Tried {
  trial: Trial;
  /** Set if it yields a reply of the server, and is a step of the test itself. */
  request?: StepRequest;
  tooLarge: boolean;
  /** The definition of the tool that it called. */
  tool?: JsonObject;
  /** The steps of its workspace, in the order in which they ended. */
  history: Recorded[];
}

export const subjectOf = ({ step, fields }: Tried) => step.kind.describe(fields).subject;

/** A shorter one is found inside other words by chance. */
export const SHORTEST_NAME = 3;

export function scalarsOf(value: Json | undefined): Json[] {
  if (typeof value === "string" || typeof value === "number") return [value];
  return partsOf(value).flatMap(([, part]) => scalarsOf(part));
}

const isHook = ({ test }: Tried) => test.onMiss !== undefined;

/** The steps of a run. */
export class Recording {
  private readonly histories = new Map<Session, Recorded[]>();

  add(tried: Tried): void {
    const { step, test, connection, passed } = tried;
    const { session, scope } = test;
    if (!passed) return;
    const history = this.histories.get(session) ?? [];
    this.histories.set(session, history);
    const { trial } = session.stage;
    // A polled `parallel` repeats steps that have passed. The last time counts.
    for (let index = history.length - 1; history[index]?.trial === trial; index--)
      if (history[index]?.step.place === step.place) history.splice(index, 1);
    const request = isHook(tried) ? undefined : requestOf(tried);
    const tools = request?.method === "tools/call" ? connection?.lastToolList?.items : undefined;
    const tool = (tools as (JsonObject | null)[] | undefined)?.find((each) => each?.name === request?.params.name);
    const then = new Scope({ ...scope.bindings, captures: new Map(scope.bindings.captures) }, scope.vars);
    const tooLarge = JSON.stringify(tried.observation.result ?? null).length > LARGEST_REPLY;
    history.push({
      ...tried,
      tooLarge,
      test: { ...test, scope: then },
      trial,
      request,
      tool: tool ?? undefined,
      history,
    });
  }

  /** The steps of each test, in the order of the plan, however the tests were scheduled. */
  byTest(): [Recorded, ...Recorded[]][] {
    const steps = [...this.histories.values()].flat().filter((each) => !isHook(each));
    return groupBy(steps, ({ trial }) => trial.info.order).sort(([a], [b]) => a.trial.info.order - b.trial.info.order);
  }
}
