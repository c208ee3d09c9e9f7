import { setMaxListeners } from "node:events";
import { relative } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { CallerChoice } from "../config/caller-settings.js";
import type { Layer } from "../config/settings.js";
import { mergeLayers } from "../config/settings.js";
import type { ServerLink } from "../connection/server-link.js";
import { InvalidInput, TestFailed, TestSkipped } from "../core/errors.js";
import { describeRequest, toLogged } from "../core/finding.js";
import { keepAlive } from "../core/keep-alive.js";
import { StderrTails } from "../core/stderr-tails.js";
import type { Observation } from "../expectations/observation.js";
import { explain } from "../report/error-message.js";
import type { RunContext } from "../runner/scope.js";
import { openScope, type Scope } from "../runner/scope.js";
import type { TestRun } from "../runner/test-run.js";
import type { ServerPlan } from "../server/session.js";
import { plainUse, prepareForTest } from "../server/session.js";
import { connectionOf, senderOf } from "../steps/connection-of.js";
import { runStep } from "../steps/run-step.js";
import type { Ask, StepKind } from "../steps/step.js";
import type { TestContext } from "../steps/test-context.js";
import type { CallSite } from "./call-site.js";
import { CodeSession, codeCoverage } from "./code-session.js";
import { snapshotsOfTest } from "./code-snapshots.js";
import { atCallSite } from "./plan-code.js";
import { RejectedCalls } from "./rejected-calls.js";
import { stepOfCall, takeSignal } from "./step-of-call.js";
import { type CodeTestEnd, describeEnd, requireProof, unusedStubsOf } from "./test-end.js";
import type { TestIdentity } from "./test-spec.js";
import { specInCode } from "./test-spec.js";
import { WorkerEventLog } from "./worker-event-log.js";

export interface CodeTestOptions extends TestIdentity {
  /** The server that the tests of its file share. Without one, the test gets its own. */
  shared?: CodeSession;
  /** Offers MCP Apps to the server. */
  apps?: boolean;
  /** Interrupts the test's calls. */
  signal?: AbortSignal;
  /** Makes the test runner skip the test, by throwing. */
  skip?(reason: string): void;
  /** How the test's language spells a method, for messages. */
  spell?(method: string): string;
  /** Set for one run of an agent test. This test is the host of `scope`, and the agent test closes it. */
  agentRun?: { scope: Scope; ask: Ask };
}

const MIXED_FIXTURES = {
  message: "each run of `agent` has its own mcp, workspace and backends, so the model does not use the test's fixtures",
  fix: "Take them from agent.run(async ({ ask, mcp, workspace, backends }) => …).",
};

/** One test in code. Each call runs as a suite step, with the same rules and the same log. */
export class CodeTest {
  readonly test: TestRun;
  /** The place to report a fault that appears only at the end of the test. */
  lastCall?: CallSite;
  private readonly session: CodeSession;
  private readonly processRun: WorkerEventLog;
  private readonly stderr = new StderrTails();
  private readonly stopListening: () => void;
  private readonly interruption = new AbortController();
  private readonly rejected: RejectedCalls;
  private readonly running = new Set<Promise<unknown>>();
  private beginning?: Promise<TestContext>;
  private releaseLock?: () => void;
  /** The error that stopped the test's set-up or its server. */
  private setupError?: unknown;
  private calls = 0;
  private calling = "the set-up, or its turn on a shared server";
  private waitingFor?: string;
  private closed = false;
  private usedAgent = false;
  private kept?: string;

  constructor(
    readonly plan: ServerPlan,
    readonly options: CodeTestOptions,
  ) {
    const { shared, agentRun, signal } = options;
    setMaxListeners(0, this.interruption.signal);
    this.processRun = WorkerEventLog.join(plan.project);
    const spec = () => specInCode(plan, this.processRun, options);
    this.session = shared ?? new CodeSession(agentRun?.scope ?? openScope(this.processRun.run, spec()), plan, options);
    this.test = shared ? shared.scope.beginTest(spec()) : this.session.scope.host;
    this.rejected = new RejectedCalls(this.test);
    const { id } = this.test.info;
    this.stopListening = this.processRun.run.log.listen((event) => {
      if (event.test === id) this.stderr.add(event);
      if (event.type === "kept" && event.tests.includes(id)) this.kept = event.folder;
    });
    signal?.addEventListener("abort", () => this.interrupt(), { once: true });
  }

  /** Makes the workspace, runs its set-up, and if asked starts the server. */
  open(callSite: CallSite, startServer = false): Promise<TestContext> {
    return this.onSession(callSite, "opening", async (context) => {
      const { session, settings, owner } = context;
      // Where there are named callers, the default one may have no credential.
      const onlyListen = settings.server.url !== undefined && Object.keys(settings.callers).length > 0;
      if (startServer)
        await this.essential<unknown>(onlyListen ? session.server.listening(owner) : session.server.connection(owner));
      return context;
    });
  }

  /** Runs a step. `name` is the step's name in messages. `kind` is given for steps that only the code API has. */
  async step(callSite: CallSite, method: string, options: object, kind?: StepKind): Promise<Observation> {
    const name = this.options.spell?.(method) ?? method;
    const label = `call ${++this.calls}`;
    const { signal, given } = takeSignal(options);
    signal?.throwIfAborted();
    const observation = await this.onSession(callSite, label, async (context) => {
      this.calling = name;
      const step = stepOfCall({ name, label, given, kind, signal }, context);
      if (step.kind.uses) {
        await this.session.offerFor(step, context);
        const as = step.as && (context.variables.value(step.as) as CallerChoice);
        await this.essential(connectionOf(senderOf(step, as, context.session), context, context.owner));
      }
      const observed = await runStep(step, context);
      if (this.test.faults.some((fault) => fault.step === label)) throw new TestFailed("a rule found an error");
      return observed;
    });
    if (observation.cancelled) signal?.throwIfAborted();
    return observation;
  }

  /** The running server. It is started by the first call that needs it. */
  get link(): ServerLink {
    const link = this.session.opened?.server.mainLink;
    if (!link) throw new Error('the server has not started yet: make a call first, such as mcp.list("tools")');
    return link;
  }

  /** Performs the runs of an agent test, which open their own workspaces. */
  runAgent(callSite: CallSite, work: (run: RunContext, test: TestRun) => Promise<void>): Promise<void> {
    return this.call(callSite, "agent", () => {
      if (this.beginning) throw new InvalidInput(MIXED_FIXTURES);
      this.usedAgent = true;
      this.calling = "the agent's runs";
      const { log, cwd, limits, sharedKey, cleanups } = this.processRun.run;
      return this.essential(
        work({ log, cwd, limits, sharedKey, cleanups, signal: this.interruption.signal }, this.test),
      );
    });
  }

  /** Adds a layer of settings for the rest of the test. */
  addLayer(callSite: CallSite, make: () => Layer): Promise<void> {
    return this.onSession(callSite, "stub", async (context) => {
      context.settings = mergeLayers([...context.settings.layers, make()]);
      await context.session.backends.use(context.settings, context.variables);
    });
  }

  /** For a test that its runner skipped after it had begun. */
  skip(reason: string): void {
    this.test.stoppedBy(new TestSkipped(reason));
  }

  /** For a call that was never made, in a language where only `await` starts it. */
  neverAwaited(name: string): void {
    this.waitingFor ??= name;
  }

  /** Explains the errors of rules so far, for a runner that needs a verdict before the clean-up. `finish` will not repeat them. */
  takeFaults(): string | undefined {
    const faults = this.rejected.takeFaults().map(toLogged);
    if (faults.length === 0) return undefined;
    return this.redact(explain(faults, [], { stderr: this.stderr.peek(this.test.info.id) }));
  }

  /** Cleans up. `failure` is the runner's message if the test failed, `false` if it passed, and undefined if that is unknown. */
  finish(failure?: string | false): Promise<CodeTestEnd> {
    return keepAlive(async () => {
      const { test, session } = this;
      this.closed = true;
      this.interrupt();
      await Promise.allSettled(this.running);
      test.stopClock();
      const caught = this.rejected.judge(failure);
      const causesBefore = test.causes.length;
      if (failure === false) requireProof(test, this.waitingFor, this.setupError);
      const context = await this.beginning?.catch(() => undefined);
      const shared = this.options.signal ? this.plan.settings.layers : this.plan.project.config;
      if (context && !failure && !test.failureSummary)
        for (const finding of unusedStubsOf(context, shared)) test.report(finding);
      const notes = context && test.failureSummary ? context.session.backends.unreached() : [];
      for (const note of notes) test.report(note);
      await this.leaveScope();
      const { workspace } = session.scope;
      // A shared workspace is kept only once its file ends.
      const kept =
        this.kept ??
        (workspace &&
          (test.failureSummary ?? workspace.keepReason) &&
          relative(this.plan.project.cwd, workspace.folder));
      const stderr = this.stderr.take(test.info.id);
      this.stopListening();
      this.processRun.leave();
      const ofRules = test.faults.filter(
        (fault) => fault.rule !== "expectation" && !(failure && this.rejected.wasThrown(fault)),
      );
      const [faults, causes] = [[...caught, ...ofRules], test.causes.slice(causesBefore)];
      const untold = { faults, causes, notes, stderr, wasRejected: this.rejected.any, waiting: this.waitingFor, kept };
      return describeEnd(untold, (text) => this.redact(text));
    });
  }

  redact(text: string): string {
    return this.plan.project.redactor.explanation(text);
  }

  private async leaveScope(): Promise<void> {
    const { session, options } = this;
    if (options.shared) {
      if (this.releaseLock) await nextTurn();
      this.test.end();
      this.releaseLock?.();
      return;
    }
    await session.settle();
    await (options.agentRun ? session.scope.tearDown() : session.scope.close());
  }

  private interrupt(): void {
    const { test, step } = this.session.scope.activeOwner;
    const request = test === this.test ? step?.().request : undefined;
    if (this.running.size > 0) this.waitingFor ??= request ? describeRequest(request) : this.calling;
    const Reason = this.test.skipped === undefined ? TestFailed : TestSkipped;
    this.interruption.abort(new Reason("the test ended while this call was still waiting"));
  }

  private async begin(): Promise<TestContext> {
    const { test, options, plan } = this;
    const owner = { ...test.owner, signal: this.interruption.signal };
    this.releaseLock = await this.session.mutex.acquire();
    this.session.scope.activate(owner);
    const session = await this.session.session(owner.signal);
    const snapshot = snapshotsOfTest(options, session, plan.project);
    const context = {
      ...plainUse(session),
      test,
      owner,
      concurrent: true,
      snapshot,
      ask: options.agentRun?.ask,
      onAttempt: codeCoverage.onAttempt,
    };
    await prepareForTest(context);
    return context;
  }

  /** Remembers a failure of the set-up or the server. Without them a test proves nothing, even if it expected a rejection. */
  private essential<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => {
      this.setupError ??= error instanceof TestSkipped ? undefined : error;
      throw error;
    });
  }

  private onSession<T>(callSite: CallSite, label: string, work: (context: TestContext) => Promise<T>): Promise<T> {
    return this.call(callSite, label, async () => {
      if (this.usedAgent) throw new InvalidInput(MIXED_FIXTURES);
      this.beginning ??= this.essential(this.begin());
      return work(await this.beginning);
    });
  }

  /** Does the work of one API call, and turns any failure into an error at the user's line. */
  private call<T>(callSite: CallSite, label: string, work: () => Promise<T>): Promise<T> {
    if (this.closed)
      return Promise.reject(
        callSite.error("the connection is closed: this call comes after close(), or after the end of its test"),
      );
    this.lastCall = callSite;
    const done = keepAlive(async () => {
      try {
        return await work();
      } catch (error) {
        throw await this.rejection(error, callSite, label);
      }
    });
    this.running.add(done);
    return done
      .finally(() => this.running.delete(done))
      .catch((error: unknown) => {
        // In a test runner, `finish` has already reported this call. Never settle, since the rejection might go unhandled.
        if (this.closed && this.options.signal) return new Promise<never>(() => {});
        throw error;
      });
  }

  private async rejection(error: unknown, callSite: CallSite, label: string): Promise<unknown> {
    const { test } = this;
    if (error instanceof InvalidInput) return atCallSite(error, callSite, this.plan.project);
    if (error instanceof TestSkipped) {
      test.stoppedBy(error);
      this.options.skip?.(error.message);
      return callSite.error(this.redact(`the test cannot run: ${error.message}`));
    }
    const { findings, causes } = this.rejected.add(error, label);
    // stderr has a pipe of its own, so its last lines may arrive a turn later.
    await nextTurn();
    return callSite.error(this.redact(explain(findings, causes, { stderr: this.stderr.peek(test.info.id) })));
  }
}
