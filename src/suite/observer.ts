import type { Connection } from "../connection/connection.js";
import type { JsonObject } from "../core/json.js";
import type { Run } from "../runner/run.js";
import type { Observation } from "./observation.js";
import type { TestScope } from "./run-step.js";
import type { Session } from "./session.js";
import type { Step } from "./step.js";

/** One try of a step, after it was judged and before its captures are set. */
export interface Tried {
  step: Step;
  /** With their variables filled in. */
  fields: JsonObject;
  test: TestScope;
  connection?: Connection;
  observation: Observation;
  durationMs: number;
  passed: boolean;
}

/** Looks on while suites run, to judge the tests themselves. */
export interface Observer {
  /** Why a test with these steps should not run, if it should not. */
  skips?(steps: Step[]): string | undefined;
  tried(tried: Tried): void;
  /** The tests of a workspace are over, and its teardown is next. */
  leaving?(session: Session): Promise<void>;
  /** All tests are over. */
  conclude(run: Run): Promise<void> | void;
}
