import type * as z from "zod";
import type { Call, Connection } from "../connection/connection.js";
import type { Deadline } from "../core/deadline.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Identity } from "./auth-settings.js";
import type { Captures } from "./capture.js";
import type { Expectation } from "./expectation-flaws.js";
import type { Place } from "./files/place.js";
import type { Miss, Observation } from "./observation.js";
import type { Scope } from "./scope.js";
import type { Session } from "./session.js";
import type { Settings } from "./settings.js";

/** One step of a test, with its variables still unfilled. */
export interface Step {
  kind: StepKind;
  /** The keys that belong to its kind. */
  fields: JsonObject;
  expect?: Expectation;
  capture?: Captures;
  timeout?: string;
  poll?: string;
  /** Who sends it, if not the caller that `auth` describes. */
  as?: Identity;
  /** The steps of a `parallel`. */
  children?: Step[];
  /** Such as `step 2`. A test of one step has none. */
  label?: string;
  place: Place;
  /** A case table's own way to judge a row. */
  row?: { failsWhen: Json; templates: Json; judge(observation: Observation, scope: Scope): Miss[] };
}

/** What one try of a step can use. */
export interface Attempt {
  session: Session;
  step: Step;
  settings: Settings;
  scope: Scope;
  /** The step's expectation, with its variables filled in. */
  expect: Expectation;
  deadline: Deadline;
  /** The limit and the origin of the step's requests. */
  call: Call;
  /** Only for kinds that need the server. */
  connection: Connection;
  /** The step may add its own. */
  misses: Miss[];
  /** How an observation would miss the step's expectation. */
  judge(observation: Observation): Miss[];
  runChild(step: Step): Promise<Observation>;
}

export interface StepKind<Fields = JsonObject> {
  /** The key that makes a step of this kind. */
  key: string;
  shape: z.ZodRawShape;
  /** `reply`: it needs the server, and `failsWhen` applies to what it yields. `server`: it only needs the server. */
  uses?: "reply" | "server";
  /** It sends nothing, so a failure has no request to show. */
  onlyReads?: boolean;
  /** The default limit of a try, if it is not that of a request. */
  timeout?: string;
  /** The part of its fields in which variables stand. By default, all. */
  templates?(fields: Fields): Json;
  /** Fills its variables in, where that is more than a substitution in each string. */
  fill?(fields: Fields, scope: Scope): JsonObject;
  /** Translates an expectation for what it yields. */
  adapt?(expect: Json): Json;
  /** The tool, method or resource that it is about, and what it sends. */
  describe(fields: Fields): { subject: string; sent?: Json };
  run(fields: Fields, attempt: Attempt): Promise<Observation>;
}

export function defineStep<Shape extends z.ZodRawShape>(
  kind: StepKind<z.output<z.ZodObject<Shape>>> & { shape: Shape },
): Omit<StepKind, "shape"> & { shape: Shape } {
  return kind as never;
}

/** A step, and those inside it. */
export function flatten(steps: Step[]): Step[] {
  if (!steps.some(({ children }) => children)) return steps;
  return steps.flatMap((step) => (step.children ? [...flatten(step.children), step] : step));
}

/** All the parts of a step in which variables are filled. */
export function templatesOf({ kind, fields, expect, capture, timeout, poll, as, row }: Step): Json {
  return { fields: kind.templates?.(fields) ?? fields, expect, capture, timeout, poll, as, row: row?.templates };
}
