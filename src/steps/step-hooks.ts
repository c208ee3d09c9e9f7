import type { Project } from "../config/project.js";
import { earlyVariables } from "../config/project.js";
import type { Layer, Settings } from "../config/settings.js";
import { mergeLayers } from "../config/settings.js";
import { namesIn } from "../config/variable-syntax.js";
import type { Cause } from "../core/events.js";
import type { Json } from "../core/json.js";
import type { RunContext } from "../runner/scope.js";
import { openScope, type Scope } from "../runner/scope.js";
import { requireAll } from "../server/requirements.js";
import type { Hooks, RunPlan, Session, SessionHooks } from "../server/session.js";
import { plainUse, startSession } from "../server/session.js";
import { TestEnvironment } from "../server/test-environment.js";
import { stepsOf } from "./parse-hooks.js";
import { runSetup, runTeardown } from "./run-hooks.js";
import type { Step } from "./step.js";
import { flatten, offerFor, templatesOf } from "./step.js";
import type { TestContext } from "./test-context.js";
import { contextOf } from "./test-context.js";

const GLOBAL_NAME = "global set-up and teardown";

/** A run's plan, with the concrete `StepHooks` that checking its steps needs. */
export interface StepPlan extends RunPlan {
  hooks: StepHooks;
}

/** Runs set-up and teardown steps: those of each workspace, and once per run the config's global ones, in `${global}`. */
export class StepHooks implements Hooks {
  readonly globalSettings: Settings;
  readonly globalSetup: Step[];
  readonly globalTeardown: Step[];
  readonly globalNames: Set<string>;
  /** Set when planning finds `${global}` in use, which needs the folder even if there are no steps. */
  needsGlobalFolder: boolean;
  private shared?: Promise<Map<string, Json>>;
  private globalScope?: Scope;

  /** `over` are the layers that override the config. `onAttempt` is called for workspace steps, but not for global ones. */
  constructor(
    private readonly project: Project,
    over: Layer[],
    private readonly strict: boolean,
    private readonly onAttempt?: TestContext["onAttempt"],
  ) {
    this.globalSettings = { ...mergeLayers([...project.config, ...over]), template: undefined };
    this.globalSetup = stepsOf(project.config, "globalSetup");
    this.globalTeardown = stepsOf(project.config, "globalTeardown");
    const steps = flatten([...this.globalSetup, ...this.globalTeardown]);
    const shared = namesIn(steps.map(templatesOf), this.globalSettings.vars).filter(
      (name) => name.startsWith("port.") || name === "issuer",
    );
    this.globalNames = new Set([
      ...shared,
      ...flatten(this.globalSetup).flatMap(({ capture = {} }) => Object.keys(capture)),
    ]);
    this.needsGlobalFolder = steps.length > 0;
  }

  of({ layers }: Settings): SessionHooks {
    return sessionHooks(stepsOf(layers, "setup"), stepsOf(layers, "teardown"), this.onAttempt);
  }

  setUpGlobally(run: RunContext): Promise<Map<string, Json>> {
    this.shared ??= this.beginGlobal(run);
    return this.shared;
  }

  async tearDownGlobally(): Promise<Cause[]> {
    const scope = this.globalScope;
    if (!scope) return [];
    const before = scope.host.causes.length;
    await scope.close();
    return scope.host.causes.slice(before);
  }

  private async beginGlobal(run: RunContext): Promise<Map<string, Json>> {
    const { project, globalSettings: settings, globalNames, strict } = this;
    await requireAll(project.config, settings, earlyVariables(project, settings.vars), strict);
    if (!this.needsGlobalFolder) return new Map();
    const info = { id: "global", name: GLOBAL_NAME, order: -1 };
    const scope = openScope(run, { info, policy: { rules: settings.rules, strict }, logged: "on-failure" });
    this.globalScope = scope;
    const environment = new TestEnvironment(project, settings, { name: "global", suite: GLOBAL_NAME });
    const { builtIn, captures } = environment.variables.bindings;
    builtIn.set("global", environment.workspace.path);
    await environment.prepare([...globalNames].map((name) => `\${${name}}`));
    const hooks = sessionHooks(this.globalSetup, this.globalTeardown);
    const needsServer = flatten([...this.globalSetup, ...this.globalTeardown]).some(({ kind }) => kind.uses);
    await startSession(scope, environment, hooks, { revisionChoice: {}, needsServer, signal: run.signal }).catch(
      (error: unknown) => {
        scope.host.stoppedBy(error);
        throw error;
      },
    );
    return new Map([...builtIn, ...captures].filter(([name]) => name === "global" || globalNames.has(name)));
  }
}

function sessionHooks(setup: Step[], teardown: Step[], onAttempt?: TestContext["onAttempt"]): SessionHooks {
  const asHost = (session: Session) => ({ ...contextOf(session.scope.host, plainUse(session)), onAttempt });
  return {
    offer: offerFor([...setup, ...teardown]),
    setUp: (session, signal) => runSetup(setup, { ...asHost(session), owner: { ...session.scope.host.owner, signal } }),
    tearDown: (session) => runTeardown(teardown, asHost(session)),
  };
}
