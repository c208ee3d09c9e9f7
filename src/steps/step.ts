import type * as z from "zod";
import type { CallerChoice } from "../config/caller-settings.js";
import type { LocatedValue } from "../config/files/located-value.js";
import type { Expectation } from "../config/validate-expectation.js";
import type { Variables } from "../config/variables.js";
import type { Offer } from "../connection/client-capabilities.js";
import type { Connection } from "../connection/connection.js";
import type { CallOptions } from "../connection/requester.js";
import type { Deadline } from "../core/deadline.js";
import type { StepRequest } from "../core/finding.js";
import type { Json, JsonObject } from "../core/json.js";
import { at, listAt, textAt } from "../core/json.js";
import type { Assertion } from "../expectations/assertions.js";
import type { Captures } from "../expectations/capture.js";
import type { Observation, UnmetExpectation } from "../expectations/observation.js";
import type { Revision } from "../protocol/revisions.js";
import { has } from "../protocol/revisions.js";
import type { TestRun } from "../runner/test-run.js";
import type { SessionUse } from "../server/session.js";

/** One step of a test, with its variables still unfilled. */
export interface Step {
  kind: StepKind;
  /** The keys that belong to its kind. */
  fields: JsonObject;
  expect?: Expectation;
  capture?: Captures;
  timeout?: string;
  poll?: string;
  cancelAfter?: string;
  /** In code: cancels the step's request. */
  signal?: AbortSignal;
  /** The variables of this copy of a step with `each` or `repeat`. */
  vars?: JsonObject;
  /** Who sends it, if not the default caller. */
  as?: CallerChoice;
  /** The steps of a `parallel`. */
  children?: Step[];
  /** Such as `step 2`. A test of one step has none. */
  label?: string;
  place: LocatedValue;
  /** Marks a reply as an error, in addition to the `failsWhen` setting. */
  failsWhen?: Json;
  /** Judged only if `expect` holds. */
  assertions?: Assertion[];
}

/** Runs or replays one conversation with a model. */
export type Ask = (prompt: string, output: JsonObject | undefined, attempt: Attempt) => Promise<Observation>;

/** What one try of a step can use. */
export interface Attempt extends SessionUse {
  test: TestRun;
  step: Step;
  /** The step's `as`, with its variables filled in. */
  as?: CallerChoice;
  /** Set in a run of an agent test. */
  ask?: Ask;
  /** The step's expectation, with its variables filled in. */
  expect: Expectation;
  deadline: Deadline;
  /** The deadline and the owner for the step's requests. */
  call: CallOptions;
  /** Only for kinds that need the server. */
  connection: Connection;
  /** This try's unmet expectations. The step may add to them. */
  unmet: UnmetExpectation[];
  /** Judges an observation against the step's expectation, without recording anything. */
  judge(observation: Observation): UnmetExpectation[];
  runChild(step: Step): Promise<Observation>;
}

export interface StepKind<Fields = JsonObject> {
  /** The key that makes a step of this kind. */
  key: string;
  shape: z.ZodRawShape;
  /** `reply`: it needs the server, and `failsWhen` applies to what it yields. `server`: it only needs the server. */
  uses?: "reply" | "server";
  /** Its request can be cancelled, although `uses` is not `reply`. */
  cancellable?: boolean;
  /** It sends nothing, so a failure has no request to show. */
  onlyReads?: boolean;
  /** The default timeout of a try, if it differs from the default for a request. */
  timeout?: string;
  /** The fields that may contain variables. By default, all of them. */
  templates?(fields: Fields): Json;
  /** Fills in the variables, for kinds that need more than a substitution in each string. */
  fill?(fields: Fields, variables: Variables): JsonObject;
  /** Rewrites an expectation to suit this kind's observations. */
  adapt?(expect: Json): Json;
  /** The tool, method or resource that it is about, and what it sends. */
  describe(fields: Fields): StepRequest;
  run(fields: Fields, attempt: Attempt): Promise<Observation>;
}

export function defineStep<Shape extends z.ZodRawShape>(
  kind: StepKind<z.output<z.ZodObject<Shape>>> & { shape: Shape },
): Omit<StepKind, "shape"> & { shape: Shape } {
  return kind as never;
}

export const isCancellable = ({ uses, cancellable }: StepKind) => uses === "reply" || cancellable === true;

/** The steps, with the children of each `parallel` before it. */
export function flatten(steps: Step[]): Step[] {
  if (!steps.some(({ children }) => children)) return steps;
  return steps.flatMap((step) => (step.children ? [...flatten(step.children), step] : step));
}

/** All the parts of a step in which variables are filled. */
export function templatesOf(step: Step): Json {
  const { kind, fields, expect, capture, timeout, poll, cancelAfter, as, vars, assertions } = step;
  return {
    fields: kind.templates?.(fields) ?? fields,
    expect,
    capture,
    timeout,
    poll,
    cancelAfter,
    as,
    vars,
    assertions: assertions?.map(({ path, matcher }) => [path, matcher]),
  };
}

/** The client capabilities and notifications that some steps need. */
export function offerFor(steps: Step[]): Offer {
  const fields = flatten(steps).map((step) => step.fields);
  const answers = fields.flatMap((each) => listAt(each, "answer"));
  return {
    elicitation: answers.some((each) => at(each, "elicitation") !== undefined),
    urlElicitation: answers.some((each) => at(each, "when", "mode") === "url"),
    sampling: answers.some((each) => at(each, "sampling") !== undefined),
    samplingTools: answers.some((each) => at(each, "sampling", "calls") !== undefined),
    apps: fields.some(({ view }) => view === true),
    awaited: fields.flatMap((each) => textAt(each, "wait") ?? []),
  };
}

/** Why steps cannot run in a revision, if they cannot. */
export function whyUnsupported(revision: Revision | undefined, steps: Step[]): string | undefined {
  if (revision === undefined) return undefined;
  if (!has(revision, "tasks") && flatten(steps).some(({ fields }) => fields.task === true))
    return `${revision} has no tasks`;
  if (has(revision, "samplingTools")) return undefined;
  const { elicitation, samplingTools } = offerFor(steps);
  if (samplingTools) return `${revision} has no sampling with tools`;
  return elicitation && !has(revision, "elicitation") ? `${revision} has no elicitation` : undefined;
}
