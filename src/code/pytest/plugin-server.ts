import { dirname } from "node:path";
import { locateProject } from "../../config/project.js";
import type { EnvVars } from "../../config/variables.js";
import { InvalidInput, TestSkipped } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { keepAlive } from "../../core/keep-alive.js";
import { DEFAULT_LIMITS } from "../../core/limits.js";
import { Redactor } from "../../core/redactor.js";
import { CUT, messageOf } from "../../core/text.js";
import { describeSystemError, isSystemError } from "../../environment/file-error.js";
import { openProject } from "../../features.js";
import { painter } from "../../report/paint.js";
import { formatProblems } from "../../report/text-blocks.js";
import { usageErrors } from "../plan-code.js";
import { ProjectRun } from "./project-run.js";
import { PythonFile, type PythonIdentity } from "./python-file.js";
import type { Call, Ending, PythonTest } from "./python-test.js";
import type { SuiteFile } from "./suite-file.js";

/** A message from the plugin. `env` is given when pytest's environment has changed. */
export interface Request {
  id: number;
  method: keyof PluginServer["methods"];
  params: never;
  env?: EnvVars;
}

/** The plugin raises one exception for each kind. */
interface Refusal {
  kind: "failed" | "invalid" | "skipped" | "broken";
  message: string;
}

type Message = { id: number; result?: unknown; error?: Refusal } | { warning: string };

interface InFile {
  /** An absolute path. */
  file: string;
}

/** Does what the pytest plugin asks for. pytest runs one test at a time, but a test may have many calls in flight. */
export class PluginServer {
  private readonly redactor = new Redactor();
  private readonly interruption = new AbortController();
  /** By config file. */
  private readonly projects = new Map<string | undefined, ProjectRun>();
  private readonly pythonFiles = new Map<string, PythonFile>();
  private readonly suiteFiles = new Map<string, SuiteFile>();
  private readonly inFlight = new Map<number, { cancellation: AbortController; answered: Promise<void> }>();
  private test?: PythonTest;

  readonly methods = {
    collect: async ({ file }: InFile) => {
      const suite = await (await import("./suite-file.js")).SuiteFile.read(file, await this.projectOf(file));
      this.suiteFiles.set(file, suite);
      return suite.tests;
    },
    runSuiteTest: ({ file, id }: InFile & { id: string }, signal: AbortSignal) =>
      this.suiteFiles.get(file)?.run(id, signal),
    closeSuiteGroup: ({ file }: InFile) => this.suiteFiles.get(file)?.closeGroup(),

    revisions: async ({ file, configs }: InFile & { configs: JsonObject[] }) =>
      (await this.pythonFile(file)).revisions(configs),
    begin: async (identity: PythonIdentity) => {
      this.test = await (await this.pythonFile(identity.file)).begin(identity);
    },
    open: () => this.running.open(),
    call: (call: Call, signal: AbortSignal) => this.running.call(call, signal),
    check: () => this.running.check(),
    finish: (ending: Ending) => this.running.finish(ending),
    closeFile: ({ file }: InFile) => this.pythonFiles.get(file)?.close(),
    tearDownGlobally: async () => {
      const errors = await Promise.all([...this.projects.values()].map((project) => project.tearDownGlobally()));
      return errors.filter(Boolean).join("\n\n");
    },

    /** pytest shortens a value with three dots, which may fall inside a secret. */
    redact: ({ texts }: { texts: string[] }) =>
      texts.map((text) => {
        const marked = text.replaceAll("...", CUT);
        const redacted = this.redactor.explanation(this.redactor.explanation(text).replaceAll("...", CUT));
        return redacted === marked ? text : redacted;
      }),
    cancel: ({ id }: { id: number }) => this.inFlight.get(id)?.cancellation.abort(new TestSkipped("it was cancelled")),
    interrupt: () => this.interruption.abort(new TestSkipped("the run was interrupted")),
  };

  constructor(
    private readonly sharedKey: string,
    private readonly send: (message: Message) => void,
  ) {}

  receive({ id, method, params, env }: Request): void {
    if (env) this.useEnv(env);
    const cancellation = new AbortController();
    const answered = keepAlive(async () => this.methods[method](params, cancellation.signal))
      .then(
        (result) => this.send({ id, result }),
        (error: unknown) => this.send({ id, error: this.refusalOf(error) }),
      )
      .finally(() => this.inFlight.delete(id));
    this.inFlight.set(id, { cancellation, answered });
  }

  /** Cleans up whatever is still open, as it is after pytest was killed, and writes the reports. */
  close(): Promise<void> {
    return keepAlive(async () => {
      const { test, inFlight } = this;
      const suites = [...this.suiteFiles.values()];
      if (inFlight.size > 0 || test?.isOpen || suites.some(({ isOpen }) => isOpen)) this.methods.interrupt();
      await test?.finish({ skipped: "the run was interrupted" });
      await Promise.all([...inFlight.values()].map(({ answered }) => answered));
      for (const suite of suites) await suite.closeGroup();
      for (const file of this.pythonFiles.values()) await file.close();
      for (const project of this.projects.values()) await project.close();
    });
  }

  private get running(): PythonTest {
    if (!this.test) throw new Error("no test has begun");
    return this.test;
  }

  /** A file belongs to the nearest config above it, so that the result does not depend on where pytest was started. */
  private async projectOf(file: string): Promise<ProjectRun> {
    const { configFile, root } = locateProject(dirname(file), {});
    const known = this.projects.get(configFile);
    if (known) return known;
    const [cwd, { redactor }] = [process.cwd(), this];
    const isFromCwd = configFile === undefined || locateProject(cwd, {}).root === root;
    const config = isFromCwd ? undefined : configFile;
    const project = await openProject({ cwd, env: process.env, redactor, limits: DEFAULT_LIMITS }, { config });
    const run = new ProjectRun(project, {
      config,
      sharedKey: this.sharedKey,
      signal: this.interruption.signal,
      warn: (warning) => this.send({ warning }),
    });
    this.projects.set(configFile, run);
    return run;
  }

  private async pythonFile(file: string): Promise<PythonFile> {
    const known = this.pythonFiles.get(file) ?? new PythonFile(await this.projectOf(file));
    this.pythonFiles.set(file, known);
    return known;
  }

  private useEnv(env: EnvVars): void {
    for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
    Object.assign(process.env, env);
    for (const project of this.projects.values()) project.readEnv();
  }

  private refusalOf(error: unknown): Refusal {
    const { redactor } = this;
    const refusal = (kind: Refusal["kind"], text = messageOf(error)) => ({ kind, message: redactor.text(text) });
    if (error instanceof TestSkipped) return refusal("skipped");
    if (error instanceof InvalidInput) {
      const problems = error.problems.map(({ location, ...problem }) => ({
        ...problem,
        location: location && { ...location, excerpt: location.excerpt && redactor.mask(location.excerpt) },
      }));
      const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
      return refusal("invalid", formatProblems([...distinct.values()], painter(false)).trimEnd());
    }
    if (isSystemError(error)) return refusal("broken", describeSystemError(error));
    if (!(error instanceof Error) || error.name !== "WiretrialError")
      return refusal("broken", `wiretrial itself failed: ${(error as Error).stack ?? error}`);
    return refusal(usageErrors.has(error) ? "invalid" : "failed");
  }
}
