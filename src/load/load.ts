// `wiretrial load`: opens the server, runs the tests alone, and then puts it under load.

import { NoVerdict, type Problem, TestSkipped } from "../core/errors.js";
import { identityOf } from "../core/finding.js";
import type { Json } from "../core/json.js";
import type { FindingSink } from "../core/request-owner.js";
import { isLoopback } from "../environment/loopback.js";
import { whyWriting } from "../protocol/read-only.js";
import { BufferedRuns } from "../runner/buffered-runs.js";
import type { Run } from "../runner/run.js";
import { openScope, type Scope } from "../runner/scope.js";
import type { Group } from "../runner/test-group.js";
import { closingTest, judgeAtOnce } from "../runner/test-run.js";
import { RouteLog } from "../server/route-log.js";
import type { SessionPlan } from "../server/session.js";
import { openSession } from "../server/session.js";
import { flatten, offerFor, templatesOf } from "../steps/step.js";
import type { SuiteGroup } from "../suite/plan.js";
import { LoadedTest } from "./loaded-test.js";
import { Meter } from "./meter.js";
import { type LoadOptions, RunningLoad } from "./running-load.js";
import { type Selection, selectTests } from "./select-tests.js";
import { runSolo } from "./solo-runs.js";

/** How many different faults that belong to no test are kept for each rule. */
const MAX_STRAY_FINDINGS = 10;

/** The tests really run, many times, so a server elsewhere is loaded only by someone who has chosen how hard. */
export function remoteProblem(address: string, { isPaceChosen }: LoadOptions): Problem | undefined {
  const url = URL.parse(address);
  if (!url || isLoopback(url) || isPaceChosen) return undefined;
  return {
    message: `${url.host} is not on this machine, and load would call its tools thousands of times`,
    fix: "If you are allowed to load-test that server, set the load with --clients N or --rate N.",
  };
}

export async function load(run: Run, groups: Group[], options: LoadOptions): Promise<void> {
  const selection = selectTests(groups);
  for (const { test, reason } of selection.skipped)
    judgeAtOnce(run.log, test, (skipped) => skipped.stoppedBy(new TestSkipped(reason)));
  const [first] = selection.suites;
  if (!first?.host) return requireLoad(run);

  let running: RunningLoad | undefined;
  const limited = limitedSink();
  const sink: FindingSink = (finding, pass) => running?.takesCrash(finding) || limited(finding, pass);
  const scope = openScope(run, { ...first.host, logged: "on-failure", sink });
  const suites = selection.suites.map(({ tests }) => tests.map((test) => new LoadedTest(test, scope)));
  const replicas = options.replicas === undefined ? undefined : { count: options.replicas, routes: new RouteLog() };
  try {
    const session = await openSession(scope, { ...sessionPlanOf(first, selection), replicas });
    const { settings, variables } = session.environment;
    const remote = remoteProblem(variables.text(settings.server.url ?? ""), options);
    if (remote) throw new NoVerdict(remote.message, { fix: remote.fix });
    session.server.usesReplicas = false;

    await session.environment.prepare(templatesIn(selection));

    const meter = new Meter(readOnlyTools(scope));
    const runs = new BufferedRuns(
      scope,
      (event, owner, connection) => running && meter.see(event, owner.test, connection),
    );
    const target = { session, runs, variables: variables.fork({}) };
    const hint = selection.skipped.some(({ test }) => !test.skip)
      ? "Some tests were skipped, and this test may depend on one of them."
      : undefined;
    const fit = await runSolo(suites, target, { routes: replicas?.routes, slowestMs: options.slowestMs, hint });
    if (fit.length > 0 && !run.signal.aborted) {
      running = new RunningLoad(fit, target, meter, options, first.host.policy);
      await running.perform();
      running = undefined;
    }
    runs.close();
  } catch (error) {
    for (const { reported } of suites.flat()) if (!reported.ended) reported.stoppedBy(error);
  }
  for (const { reported } of suites.flat())
    if (run.signal.aborted && !reported.ended) reported.stoppedBy(run.signal.reason);
  await scope.close();
}

const stepsIn = ({ suites }: Selection) =>
  flatten(suites.flatMap(({ tests }) => tests.flatMap(({ instance }) => instance.definition.steps)));

/** Clients copy the variables, so each port that a test names must be chosen before they do. */
const templatesIn = (selection: Selection): Json => [
  stepsIn(selection).map(templatesOf),
  selection.suites.flatMap(({ tests }) => tests.map(({ instance }) => instance.settings.vars)),
];

/** The first suite's server, with the client capabilities that all suites need. */
function sessionPlanOf({ plan }: SuiteGroup, selection: Selection): SessionPlan {
  return { ...plan, offer: offerFor(stepsIn(selection)) };
}

function readOnlyTools({ connections }: Scope): (name: string) => boolean {
  const known = new Map<string, boolean>();
  return (name) => {
    if (!known.has(name)) {
      const tool = [...connections.values()].map(({ tools }) => tools.get(name)).find(Boolean);
      known.set(name, tool !== undefined && !whyWriting(tool));
    }
    return known.get(name) === true;
  };
}

/** A late or stray message can differ every time, and would otherwise fill the log. */
function limitedSink(): FindingSink {
  const seen = new Map<string, Set<string>>();
  return (finding, pass) => {
    const identities = seen.get(finding.rule) ?? new Set<string>();
    if (identities.size >= MAX_STRAY_FINDINGS) return;
    seen.set(finding.rule, identities.add(identityOf(finding)));
    pass(finding);
  };
}

/** With no suite, the calls that found the tools have passed. They must not make the run a pass. */
function requireLoad(run: Run): void {
  if (run.report().counts.passed === 0) return;
  closingTest(run.log, "runs the load", () => {
    throw new NoVerdict("none of the generated tests is selected, so there was no load", {
      fix: "Leave out --grep and --tag, or write a suite.",
    });
  });
}
