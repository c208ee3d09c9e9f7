import { isMainThread } from "node:worker_threads";
import type { Project } from "../config/project.js";
import { DEFAULT_LIMITS } from "../core/limits.js";
import { Redactor } from "../core/redactor.js";
import { prepareOutFolder } from "../environment/out-folder.js";
import { identityOf } from "../environment/process-identity.js";
import { openProject } from "../features.js";
import { Run, type RunOptions } from "../runner/run.js";

/** The workers of Vitest, node:test and Jest are children of one process, and together they are one run. */
function sharedKey(): string {
  const { VITEST, NODE_TEST_CONTEXT, JEST_WORKER_ID } = process.env;
  const isWorker =
    isMainThread &&
    (NODE_TEST_CONTEXT !== undefined || ((VITEST ?? JEST_WORKER_ID) !== undefined && process.send !== undefined));
  return identityOf(isWorker ? process.ppid : process.pid);
}

export function runOptionsOf({ cwd, out, redactor, limits }: Project): RunOptions {
  return {
    command: "code",
    argv: [],
    cwd,
    limits,
    out: prepareOutFolder(out),
    redactor,
    signal: new AbortController().signal,
    sharedKey: sharedKey(),
  };
}

const projects = new Map<string, Promise<Project>>();

/** The config and `.env` are read once. The environment is read each time, since tests change it. */
export async function currentProject(): Promise<Project> {
  const cwd = process.cwd();
  const loading =
    projects.get(cwd) ?? openProject({ cwd, env: process.env, redactor: new Redactor(), limits: DEFAULT_LIMITS }, {});
  projects.set(cwd, loading);
  return withCurrentEnv(await loading);
}

export function withCurrentEnv(project: Project): Project {
  const env = { ...project.dotEnv, ...process.env };
  project.redactor.addNamed(env);
  return { ...project, env, liveBackends: env.WIRETRIAL_LIVE_BACKENDS === "1" };
}

const STORE_AFTER_MS = 200;
const runs = new Map<string, WorkerEventLog>();

/** The one run of this process. Code does not tell us when it is done, so the run ends whenever nothing uses it. */
export class WorkerEventLog {
  readonly run: Run;
  order = 0;
  private users = 1;
  private storing?: NodeJS.Timeout;

  /** Only the `options` of the first to join count. */
  static join(project: Project, options?: Partial<RunOptions>): WorkerEventLog {
    const known = runs.get(project.out);
    if (known && known.users++ === 0) known.run.begin(0);
    const processRun = known ?? new WorkerEventLog(project, options);
    runs.set(project.out, processRun);
    return processRun;
  }

  private constructor(project: Project, options?: Partial<RunOptions>) {
    this.run = new Run({ ...runOptionsOf(project), ...options }, 0);
    process.on("exit", () => (this.storing ? this.store() : this.run.log.flush()));
  }

  leave(): void {
    if (--this.users > 0) return;
    this.run.end();
    // The whole report is rewritten each time, so the write is delayed in case more connections follow.
    this.storing ??= setTimeout(() => this.store(), STORE_AFTER_MS).unref();
  }

  store(): void {
    clearTimeout(this.storing);
    this.storing = undefined;
    if (this.users === 0) this.run.store();
  }
}
