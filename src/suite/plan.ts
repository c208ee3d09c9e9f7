import { randomUUID } from "node:crypto";
import type { SourceFile } from "../config/files/located-value.js";
import { CONFIG_NAME, earlyVariables } from "../config/project.js";
import { registerSecrets } from "../config/register-secrets.js";
import { type Layer, originsOf, type Settings } from "../config/settings.js";
import type { Problem } from "../core/errors.js";
import { SERVER_TEST_NAME } from "../core/events.js";
import { portablePath } from "../core/portable-path.js";
import { REVISIONS, type Revision } from "../protocol/revisions.js";
import type { LastVerdict } from "../runner/last-verdicts.js";
import type { Scope } from "../runner/scope.js";
import type { Group, Test } from "../runner/test-group.js";
import type { TestSpec } from "../runner/test-run.js";
import { type TestRun, testId } from "../runner/test-run.js";
import type { PrestartedServer } from "../server/prestarted-server.js";
import type { ReplicaPlan } from "../server/replicas.js";
import { replicasProblem } from "../server/replicas.js";
import type { RevisionChoice } from "../server/revisions.js";
import { revisionChoicesOf } from "../server/revisions.js";
import { lockOf, openSession, type Session, type SessionPlan } from "../server/session.js";
import { checkRecordings } from "../server/stub-apis.js";
import { countedStubs, type StubUsage, unusedStubFinding } from "../server/unused-stubs.js";
import { isAsk } from "../steps/kinds/ask.js";
import { stepsOf } from "../steps/parse-hooks.js";
import { flatten, offerFor, type Step, whyUnsupported } from "../steps/step.js";
import type { StepPlan } from "../steps/step-hooks.js";
import type { PlanAgentTest, RunOnce } from "./agent-feature.js";
import { checkUses, ownLayers } from "./check-references.js";
import { type Instance, instancesOf, type Selection } from "./expand-tests.js";
import { asRepetition } from "./flaky-tests.js";
import type { Suite } from "./parse-suite.js";
import { type ModelUsage, planAgentGroup } from "./plan-agent.js";
import { onReplicas } from "./replica-runs.js";
import { runSuiteTest, snapshotNames } from "./run-test.js";
import type { Snapshots } from "./snapshots.js";
import type { Observer } from "./step-observer.js";

/** What all suites of a run are planned with. */
export interface Planning extends StepPlan {
  /** Agent tests are in a higher layer, and are loaded only if a test asks a model. */
  loadAgents(): Promise<{ planAgentTest: PlanAgentTest }>;
  /** `under` overrides the config, and suites override it. `over` overrides suites. */
  under: Layer[];
  over: Layer[];
  /** Loads a suite's snapshots. `names` are the snapshots that the suite still has. */
  snapshots?(source: SourceFile, names: Set<string>): Snapshots;
  /** Set if models are called. It adds up the conversations. */
  usage?: ModelUsage;
  observer?: Observer;
  /** The stubs with `times` that suites define. If `whole` is set, the config's too. */
  stubs: StubUsage;
  /** Every suite of the project runs. */
  whole?: boolean;
  /** How often each test runs, each time on a fresh workspace. */
  repeat?: number;
  /** How many copies of each server to spread the requests over. */
  replicas?: number;
  /** For --last-failed: the last verdict of each test, by id. */
  earlier?: Map<string, LastVerdict>;
  /** Gets the settings of each workspace that a suite will have. */
  onSettings?(suite: SourceFile, settings: Settings): void;
  /** For a suite from code: the file next to which its recordings are stored. */
  caller?: Pick<SourceFile, "file" | "shown">;

  /** The command that runs a file, or one line of it, again. */
  rerun(path: string, revision?: Revision): string[] | undefined;
  /** Counts the tests planned so far, which gives each its order. */
  planned: number;
  problems: Problem[];
}

export const NO_SERVER = {
  message: "no server is named",
  fix: `End the command line with -- COMMAND, give --url, --from or --package, or set \`server\` in the suite or in ${CONFIG_NAME}.`,
};

/** A group of a suite's tests, with what it was planned from. */
export interface SuiteGroup extends Group<Session> {
  tests: (Test<Session> & {
    instance: Instance;
    /** Runs the test with other steps in place of its own. */
    runSteps(session: Session, test: TestRun, steps: Step[]): Promise<void>;
  })[];
  plan: SessionPlan;
}

export const isSuiteGroup = (group: Group): group is SuiteGroup => "plan" in group;

/** Plans a suite's groups. For each revision, the tests that share a server are one group, and each other test is its own. */
export async function planSuite(
  suite: Suite,
  selection: Selection,
  planning: Planning,
  earlyStart?: PrestartedServer,
): Promise<Group[]> {
  const { project, over, problems, observer, earlier } = planning;
  const { file, shown } = suite.place.source;
  // A suite from code has no file, so a random id keeps its test ids unique.
  const fromRoot = file ? portablePath(project.root, file) : randomUUID();
  const verdicts =
    earlier &&
    ((name: string) => [undefined, ...REVISIONS].flatMap((each) => earlier.get(testId(fromRoot, name, each)) ?? []));
  const under = [...project.config, ...planning.under];
  const { shared, instances } = instancesOf(suite, under, over, { ...selection, verdicts }, problems);
  const names = snapshotNames(instances);
  const snapshots = names.size > 0 ? planning.snapshots?.(suite.place.source, names) : undefined;
  const asking = instances.filter(({ definition }) => definition.steps.some(isAsk));
  const agents = asking.some(({ selected }) => selected) && {
    planTest: (await planning.loadAgents()).planAgentTest,
    usage: planning.usage,
    suiteFile: planning.caller ?? {
      file,
      shown,
      ...(asking.every(({ selected }) => selected)
        ? { names: new Set(asking.map(({ name }) => name)) }
        : { partly: true }),
    },
  };
  // No test uses the server that started early. Stop it, or it would hold what other servers need, such as a fixed port.
  if (instances.every(({ isolated }) => isolated)) await earlyStart?.discard();
  const byRevision = new Map<Revision | undefined, { revisionChoice: RevisionChoice; members: Instance[] }>();
  for (const instance of instances) {
    for (const revisionChoice of revisionChoicesOf(instance.settings)) {
      const entry = byRevision.get(revisionChoice.revision) ?? { revisionChoice, members: [] };
      byRevision.set(revisionChoice.revision, entry);
      const { steps } = instance.definition;
      const { revision } = revisionChoice;
      const skip =
        instance.skip ??
        whyNotItsRevision(instance, revision) ??
        whyUnsupported(revision, steps) ??
        observer?.skips?.(steps);
      entry.members.push({ ...instance, skip });
    }
  }

  const tests = { file: planning.caller?.file ?? file, names: file ? testNames(instances) : undefined };
  const selected = instances.flatMap(({ settings, selected }) => (selected ? settings : []));
  await checkRecordings(selected, tests.file, project);
  const suitePlan = { suite, fromRoot, tests, shared, under, snapshots, agents: agents || undefined, earlyStart };
  const planOnce = (repetition?: number) =>
    [...byRevision.values()].flatMap(({ revisionChoice, members }) => {
      const together = members.filter(({ isolated }) => !isolated);
      const apart = members.filter(({ isolated }) => isolated).map((each) => [each]);
      return [...(together.length > 0 ? [together] : []), ...apart].flatMap((group) =>
        planGroup(group, revisionChoice, { ...suitePlan, repetition }, planning),
      );
    });
  const { repeat = 1 } = planning;
  if (repeat === 1) return planOnce();
  return Array.from({ length: repeat }).flatMap((_, index) =>
    index > 0 && problems.length > 0 ? [] : planOnce(index + 1),
  );
}

/** A test's own `protocol` says where the test makes sense, so `--protocol` cannot move it to another revision. */
function whyNotItsRevision({ definition }: Instance, revision: Revision | undefined): string | undefined {
  const own = [definition.layer?.values.protocol ?? "all"].flat();
  return own.includes("all") || own.some((each) => each === revision)
    ? undefined
    : `it runs only in ${own.join(" and ")}`;
}

const testNames = (instances: Instance[]) => new Set([SERVER_TEST_NAME, ...instances.map(({ name }) => name)]);

/** What the groups of one suite have in common. */
interface SuitePlan {
  suite: Suite;
  /** The suite's path relative to the project root. Test ids are derived from it. */
  fromRoot: string;
  tests: SessionPlan["tests"];
  /** The settings of the tests that share a server. */
  shared: Settings;
  under: Layer[];
  snapshots?: Snapshots;
  agents?: Parameters<typeof planAgentGroup>[3];
  earlyStart?: PrestartedServer;
  /** Under `--repeat`, which run of the tests this is, from 1. */
  repetition?: number;
}

/** The tests of one workspace in one revision. There is no group if none is selected, or if they have a problem. */
function planGroup(
  members: Instance[],
  revisionChoice: RevisionChoice,
  suitePlan: SuitePlan,
  planning: Planning,
): Group[] {
  const { suite, fromRoot, shared, under, snapshots, agents, earlyStart, repetition } = suitePlan;
  const { project, hooks, strict, problems, observer } = planning;
  const isolated = members.find((member) => member.isolated);
  const { settings, name } = isolated ?? { settings: shared, name: suite.name };
  const selected = members.filter((member) => member.selected);
  const runs = selected.some(({ skip }) => skip === undefined);
  const steps = members.flatMap(({ definition, settings: own }) => [
    ...definition.steps,
    ...stepsOf(ownLayers(own, settings), "teardown"),
  ]);
  const all = flatten([...steps, ...stepsOf(settings.layers, "setup"), ...stepsOf(settings.layers, "teardown")]);
  const found = checkUses(settings, members, runs, project, hooks);
  if (runs && !settings.server.origin && all.some(({ kind }) => kind.uses)) found.push(suite.place.problem(NO_SERVER));
  const withoutReplicas = planning.replicas && runs && settings.server.origin && replicasProblem(settings);
  if (withoutReplicas) found.push(suite.place.problem(withoutReplicas));
  problems.push(...found);
  // The stubs of an agent test are not checked: each run has its own workspace, and the model decides which stubs are reached.
  const judged = isolated?.definition.steps.some(isAsk) ? [] : settings.layers;
  const stubs = countedStubs(
    settings,
    judged.filter((layer) => planning.whole || !under.includes(layer)),
  );
  const { revision } = revisionChoice;
  const workspaceId = JSON.stringify([fromRoot, isolated?.name, revision, repetition]);
  planning.stubs.expect(stubs, workspaceId);
  if (selected.length === 0 || found.length > 0) return [];

  for (const each of new Set([settings, ...selected.map((member) => member.settings)]))
    registerSecrets(each, earlyVariables(project, each.vars), project.redactor);
  planning.onSettings?.(suite.place.source, settings);
  const { shown } = suite.place.source;
  const rerun = planning.rerun(isolated?.line ? `${shown}:${isolated.line}` : shown, revision);
  const specOf = (name: string, { rules }: Settings, member?: Instance): TestSpec => {
    const id = testId(fromRoot, name, revision);
    const { line, definition } = member ?? {};
    const info = {
      id,
      name,
      order: planning.planned++,
      file: shown || undefined,
      line,
      revision,
      rerun,
      fails: definition?.fails,
    };
    const failsAt = definition?.fails === undefined ? undefined : definition.place.below("fails").locate(true);
    return {
      info: repetition ? asRepetition(info, repetition) : info,
      fullName: name,
      policy: { rules, strict },
      failsAt,
    };
  };
  const plan = {
    project,
    hooks,
    strict,
    settings,
    name,
    suite: suite.name,
    revisionChoice,
    offer: offerFor(steps),
    tests: suitePlan.tests,
    origins: members.flatMap((member) => originsOf(member.settings)),
    earlyStart: isolated ? undefined : earlyStart,
  };
  const open = async (scope: Scope, replicas?: ReplicaPlan) => {
    let session: Session | undefined;
    scope.defer(() => snapshots?.save());
    // It runs after the teardown and the server's shutdown, which may still use a stub.
    scope.defer(() => {
      if (session?.passed !== members.length || scope.host.spec.logged === "never") return;
      for (const stub of planning.stubs.settle(stubs, workspaceId, session.backends))
        scope.host.report(unusedStubFinding(stub));
    });
    const opened = await openSession(scope, { ...plan, replicas });
    scope.defer(() => observer?.onTestsEnd?.(opened));
    session = opened;
    return opened;
  };
  const lock = lockOf(settings, planning);
  const more = { snapshots, onAttempt: observer?.onAttempt };
  if (agents && runs && isolated?.definition.steps.some(isAsk)) {
    const runOnce: RunOnce = async (scope, ask) =>
      runSuiteTest(isolated, await open(scope), scope.host, { ...more, ask });
    return [{ ...planAgentGroup(specOf(name, settings, isolated), isolated, plan, agents, runOnce), lock }];
  }
  const host = isolated ? undefined : specOf(SERVER_TEST_NAME, settings);
  const tests = selected.map((member): SuiteGroup["tests"][number] => {
    const { info, policy, failsAt } = specOf(member.name, member.settings, member);
    return {
      info,
      policy,
      failsAt,
      skip: member.skip,
      instance: member,
      runSteps: (session, test, steps) =>
        runSuiteTest({ ...member, definition: { ...member.definition, steps } }, session, test, more),
      run: (session, test) => runSuiteTest(member, session, test, more),
    };
  });
  const group: SuiteGroup = { tests, host, open, lock, plan };
  return [planning.replicas ? onReplicas({ tests, host, lock }, planning.replicas, open) : group];
}
