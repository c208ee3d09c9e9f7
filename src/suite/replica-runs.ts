// `run --replicas`: the tests first run on one copy of the server, unreported. What fails only on several is `replica-state`.

import type { Finding } from "../core/finding.js";
import type { FindingSink } from "../core/request-owner.js";
import { replicaState } from "../rules/load.js";
import { sessionLost } from "../rules/session-lost.js";
import { processCrash } from "../rules/watched/process-crash.js";
import { adoptOutcome, type BufferedRun, BufferedRuns, logEvents } from "../runner/buffered-runs.js";
import { openScope, type Scope } from "../runner/scope.js";
import type { Group, Test } from "../runner/test-group.js";
import type { TestSpec } from "../runner/test-run.js";
import type { ReplicaPlan } from "../server/replicas.js";
import { RouteLog } from "../server/route-log.js";
import type { Session } from "../server/session.js";

/** `open` opens the group's workspace: with replicas for the reported run, and without for the run on one copy. */
export function onReplicas(
  group: Omit<Group<Session>, "open">,
  count: number,
  open: (scope: Scope, replicas?: ReplicaPlan) => Promise<Session>,
): Group<Session> {
  const routes = new RouteLog();
  const onOneCopy = new Map<Test<Session>, BufferedRun>();
  let known: Finding[] = [];
  const watched = <Spec extends TestSpec>(spec: Spec): Spec => ({ ...spec, sink: replicaSink(routes, () => known) });

  async function runOnOneCopy({ run, host }: Scope): Promise<void> {
    const scope = openScope(run, { ...host.spec, sink: undefined, logged: "never" });
    const runs = new BufferedRuns(scope);
    let session: Promise<Session> | undefined;
    for (const test of group.tests.filter(({ skip }) => skip === undefined)) {
      session ??= open(scope);
      const opening = session;
      onOneCopy.set(test, await runs.run(test, async (running) => test.run(await opening, running)));
    }
    await scope.close("never");
    const ofTests = [...onOneCopy.values()].flatMap(({ test }) => test.findings);
    known = [...scope.host.findings, ...ofTests.filter(({ rule }) => rule !== "expectation")];
  }

  const tests = group.tests.map(
    (test): Test<Session> => ({
      ...watched(test),
      async run(session, running) {
        const alone = onOneCopy.get(test);
        if (!alone || (alone.test.outcome === "passed" && alone.test.faults.length === 0))
          return test.run(session, running);
        // Later tests may need what this one does before it fails. Its failure on one copy is the one to report.
        const runs = new BufferedRuns(session.scope);
        await runs.run(test, (again) => test.run(session, again));
        runs.close();
        logEvents(session.scope, alone, running);
        adoptOutcome(alone, running, "It fails on one copy too.");
      },
    }),
  );

  return {
    ...group,
    tests,
    host: group.host && watched(group.host),
    async open(scope) {
      await runOnOneCopy(scope);
      return open(scope, { count, routes });
    },
  };
}

/** Turns a test's first fault that one copy does not have into `replica-state`, and drops the later ones, which follow from it. */
export function replicaSink(routes: RouteLog, onOneCopy: () => Finding[]): FindingSink {
  let explained = false;
  return (finding, pass) => {
    const { rule, subject, severity } = finding;
    const isFault = severity === "error" || rule === sessionLost.id;
    const isKnown = onOneCopy().some((each) => each.rule === rule && each.subject === subject);
    if (!isFault || isKnown || rule === processCrash.id) return pass(finding);
    if (!explained) pass(rule === replicaState.id ? finding : routes.explain(finding));
    explained = true;
  };
}
