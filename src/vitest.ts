import type * as Vitest from "vitest";
import { CallSite } from "./code/call-site.js";
import type { ConfigWith } from "./code/connect.js";
import { toMatchReply } from "./code/matcher.js";
import { atCallSite, layerOf } from "./code/plan-code.js";
import { multiplex } from "./code/test-variants.js";
import { type Fixtures, withFileFixture, withFixtures } from "./code/vitest-fixtures.js";
import { currentProject } from "./code/worker-event-log.js";
import { mergeLayers } from "./config/settings.js";
import type { WrittenExpectation } from "./config/validate-expectation.js";
import { revisionChoicesOf } from "./server/revisions.js";

export type { Agent, AgentReply, AgentRun } from "./code/types.js";

declare module "vitest" {
  interface Matchers {
    /** Checks a call's reply against an expectation, written as in a suite. */
    toMatchReply(expectation: WrittenExpectation): void;
  }
}

const vitest = await import("vitest").catch((error: NodeJS.ErrnoException) => {
  throw error.code === "ERR_MODULE_NOT_FOUND"
    ? new Error("wiretrial/vitest needs Vitest: npm install --save-dev vitest")
    : error;
});
// Loaded up front: tests are registered synchronously, and their number depends on `protocol`, which the config file may set.
const project = await currentProject().catch((error: unknown) =>
  Promise.reject(atCallSite(error, new CallSite(currentProject))),
);

const base = withFileFixture(vitest.test);

vitest.expect.extend({ toMatchReply });

export const expect: Vitest.ExpectStatic = vitest.expect;

/** A Vitest `test` with the fixtures `mcp`, `workspace`, `backends` and `agent`. With several revisions, each test runs in each. */
export function createTest<Backends extends string = string>(
  config: ConfigWith<Backends> = {},
): Vitest.TestAPI<Fixtures<Backends>> {
  const callSite = new CallSite(createTest);
  try {
    const layer = layerOf(config, project);
    const revisionChoices = revisionChoicesOf(mergeLayers([...project.config, layer]));
    const variants = revisionChoices.map((revisionChoice): [string, Vitest.TestAPI<Fixtures>] => [
      `${revisionChoice.revision}`,
      withFixtures(base, { layers: [layer], revisionChoice }, callSite),
    ]);
    const [only, second] = variants;
    return (only && !second ? only[1] : multiplex(variants)) as Vitest.TestAPI<Fixtures<Backends>>;
  } catch (error) {
    throw atCallSite(error, callSite, project);
  }
}
