import { NoVerdict, TestSkipped } from "../core/errors.js";
import type { HostVerdict } from "../core/events.js";
import { textAt } from "../core/json.js";
import { onlyFindings } from "../core/request-owner.js";
import { largestOf, totalOf } from "../core/token-costs.js";
import { countDefinitions } from "../environment/tokenizer.js";
import { STATELESS } from "../protocol/revisions.js";
import { DEFINITION_RULES } from "../rules/definitions/all.js";
import { directoryCriterion } from "../rules/directories/criterion.js";
import { probedRule } from "../rules/probed.js";
import { type FindingDetails, findingOf, type Rule } from "../rules/rule.js";
import { tokenBudget } from "../rules/watched/token-budget.js";
import type { Run } from "../runner/run.js";
import type { Scope } from "../runner/scope.js";
import type { Group, Test } from "../runner/test-group.js";
import type { TestRun } from "../runner/test-run.js";
import { testId } from "../runner/test-run.js";
import { soleGroup, specOf } from "../server/command-tests.js";
import { type RevisionChoice, revisionChoicesOf } from "../server/revisions.js";
import { labelOf } from "../server/server-target.js";
import { lockOf, openSession, type ServerPlan } from "../server/session.js";
import { type Hosts, incompatibilities, inspectDefinitions } from "./definitions.js";
import { definitionsOverBudget } from "./definitions-budget.js";
import { DIRECTORIES, missedCriteria, submissionOf, withCriteria } from "./directories.js";
import { judgeHost } from "./host-verdicts.js";
import { type Inventory, isReportedLater, takeInventory } from "./inventory.js";
import { INVENTORY_RULES } from "./inventory-rules.js";
import { NOT_OPEN, type Probe, type ProbeContext, type ProbeFacts } from "./probe.js";
import { PROBES } from "./probes/all.js";
import { ReadWriteLock } from "./read-write-lock.js";
import { runProbe } from "./run-probe.js";
import { checkViews } from "./views.js";

export const TESTS_PER_REVISION = 3 + DEFINITION_RULES.length + INVENTORY_RULES.length + PROBES.length;

/** One revision's part of a check. */
interface RevisionCheck {
  revisionChoice: RevisionChoice;
  inventory?: Inventory;
  /** The tests that ran, by name. */
  testRuns: Map<string, TestRun>;
  /** Set if the server does not support the revision: the reason to skip its tests. */
  unsupportedReason?: string;
}

/**
 * Judges a server without any written tests. First, one ordinary connection in each revision runs alone, since all other tests
 * depend on what it finds. Then each probe gets a server of its own.
 */
export async function check(run: Run, plan: ServerPlan, hosts: Hosts, workers: number): Promise<void> {
  const { settings } = plan;
  const revisionChecks: RevisionCheck[] = revisionChoicesOf(settings).map((revisionChoice) => ({
    revisionChoice,
    testRuns: new Map(),
  }));
  const facts: ProbeFacts = { spoken: new Set(), refused: new Map(), callable: new Set() };
  const lock = new ReadWriteLock();
  const server = labelOf(settings);
  const budget = settings.budget.definitions;
  let order = 0;

  const group = (
    name: string,
    { revisionChoice: { revision }, testRuns }: RevisionCheck,
    body: (scope: Scope) => Promise<void>,
    more: Pick<Test<Scope>, "skip" | "sink">,
  ): Group<Scope> =>
    soleGroup({ ...specOf(plan, testId("check", name, revision), name, order++, revision), ...more }, (scope) => {
      testRuns.set(name, scope.host);
      return body(scope);
    });
  const open = (scope: Scope, name: string, { revisionChoice }: RevisionCheck, earlyStart = false) =>
    openSession(scope, {
      ...plan,
      name,
      suite: "check",
      revisionChoice,
      offer: { apps: true },
      earlyStart: earlyStart ? plan.earlyStart : undefined,
    });
  const inventoryTest = (rule: Rule, revisionCheck: RevisionCheck, find: (inventory: Inventory) => FindingDetails[]) =>
    group(
      rule.id,
      revisionCheck,
      async (scope) => {
        for (const details of find(revisionCheck.inventory as Inventory))
          scope.host.report(findingOf(rule, { ...details, server }));
      },
      { skip: whyNoInventory(revisionCheck) },
    );
  const probed = (probe: Probe, revisionCheck: RevisionCheck) => {
    const context = probeContextOf(revisionCheck, revisionChecks, facts, plan);
    const name = probe.name ?? probe.rule;
    const off = settings.rules[probe.rule] === "off" && !probe.findsRevisions;
    const body = async (scope: Scope) => runProbe(probe, await open(scope, name, revisionCheck), context, lock);
    const skip = revisionCheck.unsupportedReason ?? (off ? "its rule is off" : probe.skip(context));
    return { ...group(name, revisionCheck, body, { skip }), lock: lockOf(settings, plan) };
  };
  const views = (revisionCheck: RevisionCheck) => {
    const body = (scope: Scope) =>
      checkViews(revisionCheck.inventory as Inventory, {
        plan,
        test: scope.host,
        report: (finding) => scope.host.report({ ...finding, server }),
        open: () => open(scope, "app-view", revisionCheck),
      });
    return {
      ...group("app-view", revisionCheck, body, { skip: whyNoInventory(revisionCheck) }),
      lock: lockOf(settings, plan),
    };
  };
  const inventory = (revisionCheck: RevisionCheck) =>
    group(
      "opens, lists and stops",
      revisionCheck,
      async (scope) => {
        try {
          const session = await open(scope, "check", revisionCheck, true);
          revisionCheck.inventory = await takeInventory(session, session.environment.timeoutMs);
        } catch (error) {
          if (error instanceof TestSkipped) revisionCheck.unsupportedReason = error.message;
          throw error;
        }
        facts.spoken.add(revisionCheck.inventory.handshake.revision);
        facts.listed ??= revisionCheck.inventory.handshake.supportedVersions;
      },
      { sink: onlyFindings((finding) => !isReportedLater(finding)) },
    );
  const each = (plan: (revisionCheck: RevisionCheck) => Group<Scope>[]) =>
    run.groups(revisionChecks.flatMap(plan), { workers });

  const examine = async (some: RevisionCheck[]) => {
    await run.groups(some.map(inventory), { workers: 1 });
    const groups = some.flatMap((revisionCheck) => [
      ...PROBES.filter(({ runsLast }) => !runsLast).map((probe) => probed(probe, revisionCheck)),
      views(revisionCheck),
      ...INVENTORY_RULES.map(([rule, find]) => inventoryTest(rule, revisionCheck, find)),
      ...DEFINITION_RULES.map((rule) =>
        inventoryTest(rule, revisionCheck, (found) => inspectDefinitions(rule, found, hosts)),
      ),
      ...(budget ? [inventoryTest(tokenBudget, revisionCheck, (found) => definitionsOverBudget(found, budget))] : []),
    ]);
    await run.groups(groups, { workers });
  };

  await examine(revisionChecks);
  // A server of both eras picks the older one, and has other code for the newer.
  const picked = revisionChecks[0]?.inventory?.handshake.revision;
  if (settings.protocol === undefined && facts.spoken.has(STATELESS) && picked !== STATELESS) {
    const stateless: RevisionCheck = { revisionChoice: { revision: STATELESS }, testRuns: new Map() };
    revisionChecks.push(stateless);
    await examine([stateless]);
  }
  for (const { inventory } of revisionChecks) if (inventory) inventory.contract.revisions = [...facts.spoken].sort();
  await each((revisionCheck) => PROBES.filter(({ runsLast }) => runsLast).map((probe) => probed(probe, revisionCheck)));
  const newest = revisionChecks.findLast((revisionCheck) => revisionCheck.inventory)?.inventory;
  const results = revisionChecks.map(({ revisionChoice, inventory, testRuns }) => ({
    revision: inventory?.handshake.revision ?? revisionChoice.revision,
    inventory,
    testRuns,
    callsUnproved: testRuns.has("unknown-tool") && !facts.callable.has(inventory),
  }));
  // An interrupted check has not seen enough for any verdict.
  const verdicts =
    newest && !run.signal.aborted
      ? hosts.all.map((host) => withCriteria(judgeHost(host, newest, results), newest, facts.signIn))
      : [];
  const directories = hosts.all.filter(({ id }) => DIRECTORIES.has(id));
  const criteriaMissedBy = (inventory: Inventory) =>
    directories.flatMap(({ id }) => missedCriteria(id, submissionOf(inventory, facts.signIn)));
  await each((revisionCheck) => [
    ...(directories.length > 0 ? [inventoryTest(directoryCriterion, revisionCheck, criteriaMissedBy)] : []),
    inventoryTest(probedRule("host-incompatible"), revisionCheck, (inventory) => {
      const found = incompatibilities(inventory, hosts);
      if (found.length === 0 && settings.rules["host-incompatible"] !== "off") requireVerdicts(verdicts, hosts);
      return found;
    }),
  ]);
  if (newest) describe(run, newest, verdicts);
}

function whyNoInventory({ unsupportedReason, inventory }: RevisionCheck): string | undefined {
  return unsupportedReason ?? (inventory ? undefined : NOT_OPEN);
}

/** A host that the user named must have a verdict. */
function requireVerdicts(verdicts: HostVerdict[], { enforced }: Hosts): void {
  for (const { host, verdict, reasons } of verdicts) {
    if (verdict === "unknown" && [...enforced].some(({ id }) => id === host))
      throw new NoVerdict(`cannot tell whether the server works in ${host}: ${reasons[0]?.message}`);
  }
}

function probeContextOf(
  { inventory }: RevisionCheck,
  revisionChecks: RevisionCheck[],
  facts: ProbeFacts,
  { settings }: ServerPlan,
): ProbeContext {
  const opened = revisionChecks.flatMap((revisionCheck) => revisionCheck.inventory ?? []);
  const chosen = opened.findLast(({ handshake }) => !handshake.supportedVersions) ?? opened.at(-1);
  return {
    inventory,
    facts,
    overHttp: settings.server.url !== undefined,
    chosen: inventory === chosen,
  };
}

function describe({ log }: Run, { contract, transport, startMs }: Inventory, verdicts: HostVerdict[]): void {
  const { serverInfo, revisions, tools, resources, templates, prompts } = contract;
  const [name = "(no name)", version = ""] = [textAt(serverInfo, "name"), textAt(serverInfo, "version")];
  const sizes = {
    tools: tools.length,
    resources: resources.length,
    templates: templates.length,
    prompts: prompts.length,
  };
  const costs = countDefinitions(contract);
  log.add({
    type: "server",
    server: {
      name,
      version,
      revisions,
      transport,
      startMs,
      ...sizes,
      tokens: totalOf(costs),
      costliest: largestOf(costs),
    },
  });
  for (const verdict of verdicts) log.add({ type: "host", ...verdict });
}
