import { isObject, type Json, listAt } from "../core/json.js";
import type { Instance } from "./instances.js";
import type { Suite } from "./parse-suite.js";
import { runStep, type TestScope } from "./run-step.js";
import type { Session } from "./session.js";
import { stepTemplates } from "./settings.js";
import { Snapshots } from "./snapshots.js";
import { flatten, type Step } from "./step.js";
import { soleReference } from "./template.js";

const snapshotName = (test: string, { label }: Step) => (label ? `${test} › ${label}` : test);

function maySnapshot(expect: Json | undefined): boolean {
  if (!isObject(expect)) return soleReference(expect) !== undefined;
  return Boolean(expect.snapshot) || listAt(expect.$anyOf).some(maySnapshot);
}

/** The saved copies of a suite that has a file and uses any. */
export function snapshotsOf(
  { place: { source } }: Suite,
  instances: Instance[],
  update: boolean,
): Snapshots | undefined {
  const names = instances.flatMap(({ name, definition }) =>
    flatten(definition.steps).flatMap((step) => (maySnapshot(step.expect) ? snapshotName(name, step) : [])),
  );
  return names.length > 0 && source.file ? new Snapshots(source, new Set(names), update) : undefined;
}

export async function runTest({ name, definition, settings }: Instance, session: Session, snapshots?: Snapshots) {
  const { site, server, stage } = session;
  const scope = site.scope.with(settings.vars);
  const { builtIn, captures } = scope.bindings;
  const snapshot: TestScope["snapshot"] =
    snapshots &&
    ((step, value, passed) => snapshots.compare(snapshotName(name, step), value, builtIn, stage.run.log, passed));
  await server.beginTest();
  await site.prepare([settings.vars, stepTemplates(settings)]);
  for (const [index, step] of definition.steps.entries()) {
    try {
      await runStep(step, { session, settings, scope, snapshot });
    } catch (error) {
      // A later test must not go on with an older value of what this one failed to capture.
      for (const { capture = {} } of flatten(definition.steps.slice(index)))
        for (const key of Object.keys(capture)) captures.delete(key);
      throw error;
    }
  }
}
