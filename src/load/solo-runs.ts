// Before the load, the tests run one at a time. What fails there says nothing about load, so it is reported and left out.

import { formatDuration } from "../core/duration.js";
import { unrepeatableTest } from "../rules/load.js";
import { findingOf } from "../rules/rule.js";
import { adoptOutcome, type BufferedRun, logEvents } from "../runner/buffered-runs.js";
import type { RouteLog } from "../server/route-log.js";
import { newUnique } from "../server/unique.js";
import { replicaSink } from "../suite/replica-runs.js";
import { Client, specOf, type Target } from "./client.js";
import type { LoadedTest } from "./loaded-test.js";

/** The tests of each suite, in order. */
export type Suites = LoadedTest[][];

interface SoloOptions {
  /** Set with replicas. */
  routes?: RouteLog;
  /** A test that takes longer than this is left out. */
  slowestMs?: number;
  /** Added to a failure. */
  hint?: string;
}

/** Returns the tests that are fit for the load, and ends the others. */
export async function runSolo(all: Suites, target: Target, { routes, slowestMs, hint }: SoloOptions): Promise<Suites> {
  const { session, runs } = target;
  const { scope } = session;
  const fail = ({ reported }: LoadedTest, run: BufferedRun, remark?: string) => {
    logEvents(scope, run, reported);
    adoptOutcome(run, reported, remark);
    reported.end();
  };

  // First as `run` would. A run that passes is logged too, as a sample.
  const firstRuns = all.flatMap((suite, index) => {
    const own = index === 0 ? session : { ...session, variables: target.variables.fork({ unique: newUnique() }) };
    return suite.map((each) => ({ each, own }));
  });
  for (const { each, own } of firstRuns) {
    const startedAt = performance.now();
    const run = await runs.run(specOf(each.test), (running) => each.test.run(own, running));
    const tookMs = performance.now() - startedAt;
    if (run.test.outcome !== "passed") {
      fail(each, run, ["It fails alone, before any load.", hint].filter(Boolean).join(" "));
      continue;
    }
    logEvents(scope, run, each.reported);
    if (slowestMs === undefined || tookMs <= slowestMs) continue;
    each.reported.skipped = `it takes ${formatDuration(tookMs)} alone, and would keep the clients waiting; to load it, put it in a suite`;
    each.reported.end();
  }

  // Then as a new client, until all pass: a test that is left out may be one that another needs.
  const asNewClient = async (usesReplicas: boolean, onFailure: (test: LoadedTest, run: BufferedRun) => void) => {
    for (let failed = true; failed; ) {
      failed = false;
      for (const suite of remaining(all)) {
        const client = new Client(target);
        client.usesReplicas = usesReplicas;
        client.beginSuite();
        for (const each of suite) {
          const sink = usesReplicas && routes ? replicaSink(routes, () => []) : undefined;
          const run = await client.run(each.test, { sink });
          if (run.test.outcome === "passed") continue;
          onFailure(each, run);
          failed = true;
        }
        await client.close();
      }
    }
  };
  await asNewClient(false, (each, run) => {
    if (!isUnrepeatable(run))
      return fail(each, run, "It passes once, and fails when the next client runs it, before any load.");
    logEvents(scope, run, each.reported);
    skipAsUnrepeatable(each, run);
  });
  if (routes) await asNewClient(true, fail);
  return remaining(all);
}

const remaining = (suites: Suites) =>
  suites.map((tests) => tests.filter(({ reported }) => !reported.ended)).filter(({ length }) => length > 0);

/** A wrong value may be what the first run left behind. An unbound variable follows from a test that was left out. */
function isUnrepeatable({ test: { faults, causes, outcome } }: BufferedRun): boolean {
  if (outcome === "errored") return causes.every(({ location }) => location);
  return outcome === "failed" && faults.every(({ rule, inconclusive }) => rule === "expectation" && !inconclusive);
}

function skipAsUnrepeatable({ reported }: LoadedTest, { test: { faults, causes } }: BufferedRun): void {
  const [fault] = faults;
  if (fault) {
    const { subject, location, step, request, differences } = fault;
    const message = `it passes once, but for the next client: ${fault.message}`;
    reported.record(findingOf(unrepeatableTest, { subject, message, location, step, request, differences }));
  }
  reported.skipped = fault ? "it cannot be repeated" : `it cannot be repeated: ${causes[0]?.reason}`;
  reported.end();
}
