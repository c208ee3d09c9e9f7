import type { RecordedTests } from "../backends/real-apis.js";
import type { Project } from "../config/project.js";
import { earlyVariables } from "../config/project.js";
import type { Settings } from "../config/settings.js";
import { stepTemplates, stubTemplates } from "../config/settings.js";
import { hasVariables, namesIn } from "../config/variable-syntax.js";
import type { Variables } from "../config/variables.js";
import type { Offer } from "../connection/client-capabilities.js";
import { Deadline } from "../core/deadline.js";
import type { Cause } from "../core/events.js";
import type { Json } from "../core/json.js";
import type { OwningTest } from "../core/request-owner.js";
import type { ChildProcessGroup } from "../environment/child-process-group.js";
import type { RunContext, Scope } from "../runner/scope.js";
import { offerOf } from "./client-offer.js";
import { explainMisplacedArgument } from "./misplaced-argument.js";
import type { PrestartedServer } from "./prestarted-server.js";
import type { ReplicaPlan } from "./replicas.js";
import { Replicas } from "./replicas.js";
import { requireAll } from "./requirements.js";
import type { RevisionChoice } from "./revisions.js";
import { Senders } from "./senders.js";
import { Server } from "./server.js";
import { ServerLogReader } from "./server-log-reader.js";
import { sizeLimitsOf } from "./size-limits.js";
import { StubApis } from "./stub-apis.js";
import { TestEnvironment } from "./test-environment.js";

/** What the tests of one workspace share. */
export interface Session {
  scope: Scope;
  environment: TestEnvironment;
  /** Those of the environment. Under `load`, each client has its own. */
  variables: Variables;
  server: Server;
  backends: StubApis;
  logs: ServerLogReader;
  senders: Senders;
  /** The processes that steps have left running, in the order in which they started. */
  services: ChildProcessGroup[];
  /** How many tests have begun. */
  tests: number;
  /** How many have ended without a failure. */
  passed: number;
  /** When the last request ended, for `delay`. */
  lastRequestAt?: number;
}

/** The set-up and teardown that the settings ask for. They are passed in, because steps belong to a higher layer. */
export interface Hooks {
  /** The captures, named ports and issuer of the global set-up, which are the same in every suite. */
  readonly globalNames: ReadonlySet<string>;
  /** Runs the global set-up when the first test needs it, and returns its variables. If it fails, every test gets that error. */
  setUpGlobally(run: RunContext): Promise<Map<string, Json>>;
  /** Returns the errors of the teardown. */
  tearDownGlobally(): Promise<Cause[]>;
  of(settings: Settings): SessionHooks;
}

export interface SessionHooks {
  /** What the set-up and teardown steps need us to offer the server. */
  offer: Offer;
  setUp(session: Session, signal: AbortSignal): Promise<void>;
  tearDown(session: Session): Promise<void>;
}

/** What every command needs to plan its servers. */
export interface RunPlan {
  project: Project;
  hooks: Hooks;
  strict: boolean;
}

/** A server that a command tests without a suite. */
export interface ServerPlan extends RunPlan {
  settings: Settings;
  /** The command line that reruns the test. Absent in the code API. */
  rerun?(revision?: string): string[];
  earlyStart?: PrestartedServer;
}

export interface SessionPlan extends Omit<ServerPlan, "rerun"> {
  /** The name of the test, or of the suite if its tests share the server. */
  name: string;
  suite: string;
  revisionChoice: RevisionChoice;
  /** What the tests need us to offer the server. It is read at each start. */
  offer?: Offer;
  tests?: RecordedTests;
  /** The origins that the workspace's tests name. The server must start with the proxy, even if only a later test needs it. */
  origins?: string[];
  replicas?: ReplicaPlan;
}

/** Checks the requirements, makes the workspace and runs its set-up. The scope undoes all of it when it closes. */
export async function openSession(scope: Scope, plan: SessionPlan, signal = scope.host.owner.signal): Promise<Session> {
  const { project, settings, name, suite, strict, hooks } = plan;
  const shared = await hooks.setUpGlobally(scope.run);
  const own = settings.layers.filter((layer) => !project.config.includes(layer));
  await requireAll(own, settings, earlyVariables(project, settings.vars, shared), strict);
  if (plan.earlyStart?.lacks(plan.origins ?? [])) await plan.earlyStart.discard();
  const { environment = new TestEnvironment(project, settings, { name, suite }, shared), child } =
    plan.earlyStart?.take(settings) ?? {};
  for (const origin of plan.origins ?? []) environment.origins.add(origin);
  return startSession(scope, environment, hooks.of(settings), { tests: {}, ...plan, child, signal });
}

/**
 * Starts the backends and runs the set-up steps for a workspace. The scope cleans up in reverse order: teardown steps, server,
 * services, backends. `child` is a server that is already booting.
 */
export async function startSession(
  scope: Scope,
  environment: TestEnvironment,
  hooks: SessionHooks,
  {
    revisionChoice,
    offer = {},
    tests,
    replicas,
    child,
    needsServer = true,
    signal,
  }: Pick<SessionPlan, "revisionChoice" | "offer" | "tests" | "replicas"> & {
    child?: ChildProcessGroup;
    /** Without a need for the server, its package is not installed. The global set-up may still have to make it. */
    needsServer?: boolean;
    signal: AbortSignal;
  },
): Promise<Session> {
  const { settings, variables, workspace } = environment;
  const server = new Server(scope, environment, revisionChoice, () => offerOf(environment, [hooks.offer, offer]), {
    booting: child,
    replicas: replicas && (await Replicas.reserve(environment, replicas)),
  });
  const backends = new StubApis(scope, environment, tests);
  const session: Session = {
    scope,
    environment,
    variables,
    server,
    backends,
    logs: new ServerLogReader(workspace),
    senders: new Senders(),
    services: [],
    tests: 0,
    passed: 0,
  };
  scope.workspace = workspace;
  scope.explain = (fault) => backends.explain(explainMisplacedArgument(fault, environment));
  scope.defer(() => environment.close());
  scope.defer(() => backends.close());
  scope.defer(async () => {
    for (const service of session.services.toReversed()) await service.stop("SIGTERM");
  });
  scope.defer(() => server.stop());
  scope.sizeLimits.set(scope.host, await sizeLimitsOf(settings, environment.project));
  await backends.use(settings, variables);
  await environment.open();
  if (needsServer && settings.server.package) {
    const { usePackage } = await import("./package/run-installs.js");
    await usePackage(settings.server.package, scope, environment, signal);
  }
  scope.defer(async () => {
    await backends.use(settings, variables);
    await hooks.tearDown(session);
  });
  await hooks.setUp(session, signal);
  return session;
}

/** The settings and variables of one test on a session. */
export interface SessionUse {
  session: Session;
  settings: Settings;
  variables: Variables;
}

/** The `SessionUse` of a test that has no settings of its own. */
export const plainUse = (session: Session): SessionUse => ({
  session,
  settings: session.environment.settings,
  variables: session.variables,
});

/**
 * Prepares a session for its next test, which will read `logs`. Nothing is cleared for the first test, so it also sees what
 * happened during set-up.
 */
export async function prepareForTest(
  { session, settings, variables, test }: SessionUse & { test?: OwningTest },
  logs: Json[] = [],
): Promise<void> {
  const { scope, environment, server, backends } = session;
  if (test) scope.sizeLimits.set(test, await sizeLimitsOf(settings, environment.project));
  await server.revive();
  if (settings !== environment.settings) await environment.prepare([settings.vars, stubTemplates(settings)]);
  if (hasVariables(stepTemplates(settings))) await environment.prepare(stepTemplates(settings));
  await backends.use(settings, variables);
  if (session.tests++ === 0) return;
  server.forgetNotifications();
  backends.reset();
  await session.logs.mark(logs.map((name) => variables.lenient.text(name)));
}

/** Waits until `delay` has passed since the last request. */
export async function waitForDelay({ session, settings, variables }: SessionUse, signal: AbortSignal): Promise<void> {
  if (!settings.delay || session.lastRequestAt === undefined) return;
  const delay = variables.duration(settings.delay);
  await new Deadline(delay, signal).pause(session.lastRequestAt + delay - performance.now());
}

/** Servers at one fixed address cannot run side by side, so their tests take this lock. */
export function lockOf({ server, vars }: Settings, { project, hooks }: RunPlan): string | undefined {
  const address = earlyVariables(project, vars).text(server.url ?? "");
  const [first] = namesIn(address, {});
  const url = URL.parse(address);
  if (!url && first !== undefined && hooks.globalNames.has(first)) return first;
  return url?.host.replace(/^(localhost|127\.0\.0\.1|\[::1\])/, "localhost");
}
