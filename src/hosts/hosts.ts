// `wiretrial hosts`: for each host, one test of the definitions, and under `--calls` the suites' tests once more.

import { NoVerdict } from "../core/errors.js";
import { type HostReason, SERVER_TEST_NAME } from "../core/events.js";
import { groupBy } from "../core/group-by.js";
import { markErrors } from "../expectations/judge.js";
import { verdictOf } from "../rules/hosts/check-host.js";
import { hostAltered, hostDropped } from "../rules/real-hosts.js";
import type { Run } from "../runner/run.js";
import type { Scope } from "../runner/scope.js";
import type { Group, Test } from "../runner/test-group.js";
import { type TestRun, type TestSpec, testId } from "../runner/test-run.js";
import { soleGroup, specOf } from "../server/command-tests.js";
import { openSession, type ServerPlan } from "../server/session.js";
import { flatten, type Step } from "../steps/step.js";
import type { SuiteGroup } from "../suite/plan.js";
import type { HostAdapter } from "./adapters/adapter.js";
import { HostConversation } from "./host-conversation.js";
import { type InstalledHost, versionOf } from "./host-process.js";

export interface HostChoice {
  adapter: HostAdapter;
  /** Absent if it is not installed. */
  program?: string;
  /** The command that runs this host alone. */
  rerun: string[];
}

/** Without `suites`, the hosts get the plan's server and no tool runs. They run one at a time, since each waits only so long for a server. */
export async function runHosts(run: Run, plan: ServerPlan, hosts: HostChoice[], suites?: SuiteGroup[]): Promise<void> {
  let order = 0;
  for (const { adapter, program, rerun } of hosts) {
    const { id } = adapter;
    const spec = (name: string, base: TestSpec = specOf(plan, "", name, 0)): TestSpec => ({
      ...base,
      info: { ...base.info, id: testId(id, base.info.id, name), name, order: order++, rerun },
    });
    const tests: TestRun[] = [];
    const missing = () => {
      throw new NoVerdict(
        `${id} is not installed: there is no \`${adapter.program}\` on the PATH or in node_modules/.bin`,
        {
          fix: `npm install --save-dev ${adapter.package}`,
        },
      );
    };
    const installed = program === undefined ? undefined : { adapter, program };
    const groups: Group[] = installed
      ? (suites ?? [undefined]).map((suite) => groupOf(installed, plan, suite, spec))
      : [soleGroup(spec(id), missing)];
    const version =
      installed && !run.signal.aborted
        ? await versionOf(installed, plan.project, run.signal).catch(() => undefined)
        : undefined;
    await run.groups(
      groups.map((group) => noting(group, tests)),
      { workers: 1 },
    );
    if (!run.signal.aborted) run.log.add({ type: "host", ...verdictOf(id, reasonsOf(tests)), version });
  }
}

function groupOf(
  host: InstalledHost,
  plan: ServerPlan,
  suite: SuiteGroup | undefined,
  spec: (name: string, base?: TestSpec) => TestSpec,
): Group<HostConversation> {
  const { id } = host.adapter;
  const [first] = suite?.tests ?? [];
  const ofSuite = first && {
    policy: first.policy,
    info: { id: first.info.id, name: "", order: 0, file: first.info.file },
  };
  const open = (scope: Scope) =>
    suite?.open(scope) ?? openSession(scope, { ...plan, name: id, suite: "hosts", revisionChoice: {} });
  const definitions: Test<HostConversation> = {
    ...spec(id, ofSuite),
    run: (conversation, test) => conversation.judgeDefinitions(test.owner),
  };
  const calls = (suite?.tests ?? []).map((test): Test<HostConversation> => {
    const { steps } = test.instance.definition;
    return {
      ...spec(`${id} › ${test.info.name}`, test),
      skip: test.skip ?? whyNotThroughHost(steps, test.info.fails),
      run: (conversation, running) => test.runSteps(conversation.session, running, throughHost(steps, conversation)),
    };
  });
  return {
    host: spec(`${id} › ${SERVER_TEST_NAME}`, ofSuite),
    tests: [definitions, ...calls],
    open: async (scope) => new HostConversation(host, await open(scope)),
  };
}

/** Why a model cannot take these steps, if it cannot. */
function whyNotThroughHost(steps: Step[], fails: string | undefined): string | undefined {
  const all = flatten(steps);
  if (fails !== undefined) return `it is known to fail: ${fails}`;
  if (!all.some(({ kind }) => kind.key === "tool")) return "it calls no tool";
  const special = all.map(({ kind, fields, as, cancelAfter, capture }) => {
    if (kind.key !== "tool")
      return ["parallel", "restart"].includes(kind.key) || (kind.uses && capture) ? kind.key : undefined;
    return Object.entries({ as, cancelAfter, answer: fields.answer, task: fields.task, view: fields.view }).find(
      ([, value]) => value,
    )?.[0];
  });
  const key = special.find(Boolean);
  return key && `it cannot run through a host, since it uses \`${key}\``;
}

/** The calls go through the host. Other requests are left out, and steps that need no server stay. */
function throughHost(steps: Step[], conversation: HostConversation): Step[] {
  return steps.flatMap((step): Step | [] => {
    if (step.kind.key !== "tool") return step.kind.uses ? [] : step;
    const run: Step["kind"]["run"] = async (fields, attempt) =>
      markErrors(await conversation.call(fields, attempt), attempt, step.failsWhen);
    return { ...step, kind: { ...step.kind, uses: undefined, run } };
  });
}

/** The same group, which adds each of its tests to `tests` as it runs. */
function noting<Shared>(group: Group<Shared>, tests: TestRun[]): Group<Shared> {
  return {
    ...group,
    open(scope) {
      tests.push(scope.host, scope.activeOwner.test as TestRun);
      return group.open(scope);
    },
    tests: group.tests.map((test) => ({
      ...test,
      run(shared, running) {
        tests.push(running);
        return test.run(shared, running);
      },
    })),
  };
}

function reasonsOf(tests: TestRun[]): HostReason[] {
  const distinct = [...new Set(tests)];
  const findings = distinct
    .flatMap((test) => test.findings)
    .filter(
      ({ rule, severity }) =>
        severity === "error" || (severity === "warning" && [hostDropped.id, hostAltered.id].includes(rule)),
    );
  const faults = groupBy(findings, ({ rule, message }) => [rule, message]).map((same): HostReason => {
    const { rule, message } = same[0];
    const breaks = [hostDropped.id, "expectation", "process-crash"].includes(rule);
    return {
      effect: breaks ? "incompatible" : "degraded",
      rule,
      message,
      subjects: [...new Set(same.map(({ subject }) => subject))],
    };
  });
  const reasons = new Set(distinct.flatMap(({ causes }) => causes.map(({ reason = "" }) => reason)));
  return [...faults, ...[...reasons].map((message): HostReason => ({ effect: "unknown", message }))];
}
