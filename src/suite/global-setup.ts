import type { Cause } from "../core/events.js";
import type { Json } from "../core/json.js";
import { type RunContext, Stage } from "../runner/stage.js";
import { Trial } from "../runner/trial.js";
import { stepsOf } from "./hooks.js";
import { earlyScope, type Project } from "./project.js";
import { requireAll } from "./requirements.js";
import { furnish } from "./session.js";
import { type Layer, mergeLayers, type Settings } from "./settings.js";
import { Site } from "./site.js";
import { flatten, type Step, templatesOf } from "./step.js";
import { namesIn } from "./template.js";

const NAME = "global set-up and teardown";

/** What happens once a run: the config's `requires`, `globalSetup` and `globalTeardown`, in the folder `${global}`. */
export class GlobalSetup {
  readonly settings: Settings;
  readonly setup: Step[];
  readonly teardown: Step[];
  /** The captures, named ports and issuer of the global steps, which are the same in every suite. */
  readonly names: Set<string>;
  private shared?: Promise<Map<string, Json>>;
  private stage?: Stage;
  /** Set when planning finds `${global}` in use, which needs the folder even if there are no steps. */
  wanted: boolean;

  constructor(
    private readonly project: Project,
    over: Layer[],
    private readonly strict: boolean,
  ) {
    this.settings = { ...mergeLayers([...project.config, ...over]), template: undefined };
    this.setup = stepsOf(project.config, "globalSetup");
    this.teardown = stepsOf(project.config, "globalTeardown");
    const steps = flatten([...this.setup, ...this.teardown]);
    const shared = namesIn(steps.map(templatesOf), this.settings.vars).filter(
      (name) => name.startsWith("port.") || name === "issuer",
    );
    this.names = new Set([...shared, ...flatten(this.setup).flatMap(({ capture = {} }) => Object.keys(capture))]);
    this.wanted = steps.length > 0;
  }

  /** Runs the set-up when the first test needs it, and gives the variables that it shares. Every test gets its failure. */
  ready(run: RunContext): Promise<Map<string, Json>> {
    this.shared ??= this.begin(run);
    return this.shared;
  }

  /** Gives what went wrong in the teardown. */
  async close(): Promise<Cause[]> {
    const { stage } = this;
    if (!stage) return [];
    const before = stage.host.causes.length;
    await stage.close();
    await stage.settleWorkspace([stage.host]);
    stage.host.end();
    return stage.host.causes.slice(before);
  }

  private async begin(run: RunContext): Promise<Map<string, Json>> {
    const { project, settings, setup, teardown, strict } = this;
    await requireAll(project.config, settings, earlyScope(project, settings.vars), strict);
    if (!this.wanted) return new Map();
    const host = new Trial(run.log, { id: "global", name: NAME, order: -1 }, { rules: settings.rules, strict }, true);
    this.stage = new Stage(run, host);
    const site = new Site(project, settings, { name: "global", suite: NAME });
    const { builtIn, captures } = site.scope.bindings;
    builtIn.set("global", site.workspace.path);
    await site.prepare([...this.names].map((name) => `\${${name}}`));
    await furnish(this.stage, site, { opening: {}, steps: [], setup, teardown }).catch((error: unknown) => {
      host.stoppedBy(error);
      throw error;
    });
    return new Map([...builtIn, ...captures].filter(([name]) => name === "global" || this.names.has(name)));
  }
}
