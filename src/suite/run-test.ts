import { soleReference } from "../config/variable-syntax.js";
import { isObject, type Json, listAt } from "../core/json.js";
import type { TestRun } from "../runner/test-run.js";
import { requireAll } from "../server/requirements.js";
import type { Session } from "../server/session.js";
import { prepareForTest } from "../server/session.js";
import { countedStubs, unusedStubFinding } from "../server/unused-stubs.js";
import { connectAhead } from "../steps/connection-of.js";
import { stepsOf } from "../steps/parse-hooks.js";
import { runStepHidingSecrets, runTeardown } from "../steps/run-hooks.js";
import { flatten, type Step } from "../steps/step.js";
import type { TestContext } from "../steps/test-context.js";
import { ownLayers } from "./check-references.js";
import type { Instance } from "./expand-tests.js";
import type { Snapshots } from "./snapshots.js";

const snapshotName = (test: string, { label }: Step) => (label ? `${test} › ${label}` : test);

function maySnapshot(expect: Json | undefined): boolean {
  if (!isObject(expect)) return soleReference(expect) !== undefined;
  return Boolean(expect.snapshot) || listAt(expect.$anyOf).some(maySnapshot);
}

/** The names of the snapshots that some tests may save. */
export function snapshotNames(instances: Instance[]): Set<string> {
  const namesOf = ({ name, definition }: Instance) =>
    flatten(definition.steps).flatMap((step) => (maySnapshot(step.expect) ? snapshotName(name, step) : []));
  return new Set(instances.flatMap(namesOf));
}

/** Runs the steps of one test of a suite, and then its own teardown. */
export async function runSuiteTest(
  { name, definition, settings }: Instance,
  session: Session,
  test: TestRun,
  { snapshots, ask, onAttempt }: Pick<TestContext, "ask" | "onAttempt"> & { snapshots?: Snapshots },
): Promise<void> {
  const { environment, backends } = session;
  const variables = session.variables.with(settings.vars);
  const snapshot: TestContext["snapshot"] =
    snapshots &&
    ((step, observation, passed, ignore) =>
      snapshots.compare(
        snapshotName(name, step),
        observation,
        session,
        passed,
        ignore,
        definition.fails !== undefined,
      ));
  const context = { session, settings, variables, test, owner: test.owner, definition, snapshot, ask, onAttempt };
  const own = ownLayers(settings, environment.settings);
  if (own.length > 0) {
    await environment.prepare(own.map(({ values }) => values.requires ?? []));
    await requireAll(own, settings, variables, test.spec.policy.strict);
  }
  await prepareForTest(
    context,
    flatten(definition.steps).flatMap(({ fields }) => (fields.log === undefined ? [] : [fields.log])),
  );
  const listeners = flatten(definition.steps).filter(({ fields }) => fields.never !== undefined);
  for (const [index, step] of definition.steps.entries()) {
    try {
      if (listeners.length > 0 && flatten([step]).some(({ kind }) => kind.uses))
        for (const listener of listeners.splice(0)) await connectAhead(listener, context);
      await runStepHidingSecrets(step, context);
    } catch (error) {
      test.stoppedBy(error);
      // Remove what this test failed to capture, so that a later test does not use an older value.
      for (const { capture = {} } of flatten(definition.steps.slice(index)))
        for (const key of Object.keys(capture)) variables.bindings.captures.delete(key);
      break;
    }
  }
  if (own.length > 0) await runTeardown(stepsOf(own, "teardown"), context);
  for (const note of test.failureSummary ? backends.unreached() : []) test.report(note);
  if (test.outcome !== "passed" || test.faults.length > 0) return;
  session.passed++;
  for (const stub of own.length > 0 ? countedStubs(settings, own) : [])
    if (!backends.wasUsed(stub)) test.report(unusedStubFinding(stub));
}
