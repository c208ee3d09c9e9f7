// Decides which of the selected tests can run side by side on one server.

import { hasRecordedBackend, type Settings, stubTemplates, workspaceTemplates } from "../config/settings.js";
import { namesIn } from "../config/variable-syntax.js";
import { groupBy } from "../core/group-by.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { NEWEST_HANDSHAKE } from "../protocol/revisions.js";
import type { Group, Test } from "../runner/test-group.js";
import { flatten, type Step, templatesOf } from "../steps/step.js";
import { ownLayers } from "../suite/check-references.js";
import type { Instance } from "../suite/expand-tests.js";
import { isSuiteGroup, type SuiteGroup } from "../suite/plan.js";

export type SuiteTest = SuiteGroup["tests"][number];

export interface Selection {
  /** The suites that share the server, each with the tests that can run. The first suite's settings start it. */
  suites: SuiteGroup[];
  skipped: { test: Test<unknown>; reason: string }[];
}

const UNSHAREABLE_STEPS: Record<string, string | undefined> = {
  restart: "it restarts the server that the other clients use",
  start: "it would start one more service each time it runs",
  backend: "its `backend` step would see the requests of other clients",
  log: "its `log` step would see the lines of other clients",
};
/** On one connection, nothing says which client a notification or a question is for. */
const STEPS_FOR_OWN_CONNECTION = ["wait", "subscribe", "unsubscribe", "notify", "raw"];

export function selectTests(groups: Group[]): Selection {
  const reasons = new Map<Test<unknown>, string>();
  const candidates = groups.flatMap((group) => {
    if (!isSuiteGroup(group)) {
      for (const test of group.tests) reasons.set(test, test.skip ?? "it asks a model");
      return [];
    }
    for (const [test, reason] of reasonsIn(group)) reasons.set(test, reason);
    const tests = group.tests.filter((test) => !reasons.has(test));
    return tests.length > 0 ? { ...group, tests } : [];
  });
  const size = (suites: SuiteGroup[]) => suites.flatMap(({ tests }) => tests).length;
  // Of several revisions, the one that most hosts speak is loaded.
  const isUsual = ([{ plan }]: [SuiteGroup, ...SuiteGroup[]]) =>
    Number((plan.revisionChoice.revision ?? NEWEST_HANDSHAKE) === NEWEST_HANDSHAKE);
  const [suites = [], ...others] = groupBy(candidates, serverKeyOf).sort(
    (a, b) => isUsual(b) - isUsual(a) || size(b) - size(a),
  );
  for (const { tests, plan } of others.flat()) {
    const reason =
      plan.revisionChoice.revision === suites[0]?.plan.revisionChoice.revision
        ? "its suite has a server or a set-up of its own; load that file alone"
        : "a load uses only one revision; choose this revision with --protocol";
    for (const test of tests) reasons.set(test, reason);
  }
  return { suites, skipped: [...reasons].map(([test, reason]) => ({ test, reason })) };
}

/** Suites with the same key can share a server. A suite that prepares its workspace shares with none. */
function serverKeyOf({ plan: { settings, project, revisionChoice }, host }: SuiteGroup): string | undefined {
  const own = settings.layers.filter((layer) => !layer.fromCommandLine && !project.config.includes(layer));
  if (own.some(({ values }) => values.setup ?? values.teardown ?? values.backends ?? values.server?.create))
    return host?.info.id;
  const { server, template, callers, vars } = settings;
  const templates = [workspaceTemplates(settings), stubTemplates(settings), callers];
  const folders = [server.origin?.folder, server.cwd?.folder, template?.folder];
  const values = namesIn(templates, vars).map((name) => vars[name]);
  return JSON.stringify([
    canonicalJson(templates),
    folders,
    values,
    server.transport,
    server.inheritEnv,
    revisionChoice.revision,
  ]);
}

/** The tests of a group that cannot run, each with the reason. */
function reasonsIn({ tests, plan: { settings } }: SuiteGroup): Map<SuiteTest, string> {
  const reasons = new Map<SuiteTest, string>();
  /** The captures that only a skipped test would have made, each with the name of that test. */
  const missing = new Map<string, string>();
  for (const test of tests) {
    const { instance } = test;
    const steps = flatten(instance.definition.steps);
    const uses = namesIn(steps.map(templatesOf), instance.settings.vars);
    const captures = steps.flatMap(({ capture = {} }) => Object.keys(capture));
    const needed = uses.find((name) => missing.has(name) && !captures.includes(name));
    const inStubs = namesIn(stubTemplates(settings), {}).find(
      (name) => captures.includes(name) || (name === "unique" && uses.includes(name)),
    );
    const reason =
      test.skip ??
      whyNotShareable(instance, steps, settings) ??
      (needed && `it needs \${${needed}} from "${missing.get(needed)}", which is skipped`) ??
      (inStubs && `a stub uses its \${${inStubs}}, which differs from client to client`);
    if (reason) reasons.set(test, reason);
    for (const name of captures) {
      if (reason) missing.set(name, instance.name);
      else missing.delete(name);
    }
  }
  return reasons;
}

function whyNotShareable(
  { isolated, definition, settings }: Instance,
  steps: Step[],
  shared: Settings,
): string | undefined {
  if (isolated) return "it needs a workspace and a server of its own";
  if (definition.fails !== undefined) return `it is known to fail: ${definition.fails}`;
  if (ownLayers(settings, shared).some(({ values }) => values.backends))
    return "its own stubs would answer the requests of other clients";
  if (hasRecordedBackend(settings)) return "a recorded backend replays one test at a time; use stubs";
  const unshareable = steps.map(({ kind }) => UNSHAREABLE_STEPS[kind.key]).find(Boolean);
  if (unshareable || settings.server.url !== undefined) return unshareable;
  const step = steps.find(
    ({ kind, fields }) => STEPS_FOR_OWN_CONNECTION.includes(kind.key) || fields.answer !== undefined,
  );
  return (
    step &&
    `its \`${step.fields.answer === undefined ? step.kind.key : "answer"}\` needs a connection of its own, and over stdio all clients share one`
  );
}
