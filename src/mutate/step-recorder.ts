import { Variables } from "../config/variables.js";
import { groupBy } from "../core/group-by.js";
import { type Json, type JsonObject, partsOf } from "../core/json.js";
import type { TestRun } from "../runner/test-run.js";
import type { Session } from "../server/session.js";
import { type RpcRequest, requestOf } from "../steps/request-of.js";
import type { AttemptResult } from "../steps/test-context.js";

/** In characters of JSON. Each mutant costs a pass over the whole reply. */
export const LARGEST_REPLY = 1_000_000;

/** A step that passed, with everything needed to judge it again. Its variables are as they were at that time. */
export interface Recorded extends AttemptResult {
  test: TestRun;
  /** Set if the step yields a reply of the server, and is not part of a set-up or teardown. */
  request?: RpcRequest;
  tooLarge: boolean;
  /** The definition of the tool that the step called. */
  tool?: JsonObject;
  /** The steps of its workspace, in the order in which they ended. */
  history: Recorded[];
}

export const subjectOf = ({ step, fields }: AttemptResult) => step.kind.describe(fields).subject;

/** A shorter name would be found inside other words by chance. */
export const SHORTEST_NAME = 3;

export function scalarsOf(value: Json | undefined): Json[] {
  if (typeof value === "string" || typeof value === "number") return [value];
  return partsOf(value).flatMap(([, part]) => scalarsOf(part));
}

const isHook = ({ context }: AttemptResult) => context.isHook;

/** The steps of a run. */
export class StepRecorder {
  private readonly histories = new Map<Session, Recorded[]>();

  add(tried: AttemptResult): void {
    const { step, context, connection, passed } = tried;
    const { session, variables } = context;
    if (!passed) return;
    const history = this.histories.get(session) ?? [];
    this.histories.set(session, history);
    const { test } = context;
    // A polled `parallel` repeats steps that have passed. The last time counts.
    for (let index = history.length - 1; history[index]?.test === test; index--)
      if (history[index]?.step.label === step.label) history.splice(index, 1);
    // A view's text cannot be computed again for another reply.
    const request = isHook(tried) || tried.fields.view ? undefined : requestOf(tried);
    const tools = request?.method === "tools/call" ? connection?.lastToolList?.items : undefined;
    const tool = (tools as (JsonObject | null)[] | undefined)?.find((each) => each?.name === request?.params.name);
    const then = new Variables(
      { ...variables.bindings, captures: new Map(variables.bindings.captures) },
      variables.vars,
    );
    const tooLarge = JSON.stringify(tried.observation.result ?? null).length > LARGEST_REPLY;
    history.push({
      ...tried,
      tooLarge,
      context: { ...context, variables: then },
      test,
      request,
      tool: tool ?? undefined,
      history,
    });
  }

  /** The steps of each test, in the order of the plan, however the tests were scheduled. */
  byTest(): [Recorded, ...Recorded[]][] {
    const steps = [...this.histories.values()].flat().filter((each) => !isHook(each));
    return groupBy(steps, ({ test }) => test.info.order).sort(([a], [b]) => a.test.info.order - b.test.info.order);
  }
}
