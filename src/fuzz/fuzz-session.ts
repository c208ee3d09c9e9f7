import { relative } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { callerOf } from "../config/callers.js";
import { stepTemplates } from "../config/settings.js";
import type { Connection } from "../connection/connection.js";
import { AuthRefused } from "../connection/http-refusals.js";
import { callFor } from "../connection/requester.js";
import { runTask } from "../connection/tasks.js";
import { Deadline } from "../core/deadline.js";
import { TestFailed } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import type { JsonObject } from "../core/json.js";
import type { FindingSink } from "../core/request-owner.js";
import { markErrors } from "../expectations/judge.js";
import { type Observation, observeContent, observeData } from "../expectations/observation.js";
import { resultSize } from "../rules/watched/result-size.js";
import { tokenBudget } from "../rules/watched/token-budget.js";
import { openScope, type RunContext, type Scope } from "../runner/scope.js";
import type { TestRun, TestSpec } from "../runner/test-run.js";
import type { RevisionChoice } from "../server/revisions.js";
import { openSession, plainUse, type ServerPlan, type Session, waitForDelay } from "../server/session.js";
import type { Abort } from "./actions.js";
import { BehaviourLog } from "./behaviours.js";
import { RUNES } from "./input/long-text.js";
import type { StoredData } from "./judges/error-as-success.js";
import { type SideEffects, SideEffectWatcher } from "./side-effects.js";
import { LISTENER, LISTENER_PORT } from "./url-listener.js";
import { stateOf, type WorkspaceState } from "./workspace-state.js";

export interface SendOptions {
  asTask?: boolean;
  /** The name of the caller, if it is not the default one. */
  as?: string;
  abort?: Pick<Abort, "how" | "afterMs">;
}

/** A new workspace with its server, on which fuzz makes its calls. It holds findings back, so that each is reported once it has been shrunk. */
export class FuzzSession {
  readonly scope: Scope;
  readonly behaviours = new BehaviourLog();
  session!: Session;
  timeoutMs = 0;
  /** The last request got no answer, and the server may still be stuck in it. */
  stuck = false;
  /** How long to wait for what the server logs after a reply. */
  settleMs = 0;
  private readonly watcher: SideEffectWatcher;
  private held: Finding[] = [];
  private connection?: Connection;
  private state?: WorkspaceState;
  private releaseCaller?: () => void;

  /** `testOf` returns a tool's test, which owns the calls of that tool. */
  constructor(
    run: RunContext,
    host: TestSpec,
    private readonly plan: ServerPlan & { revisionChoice: RevisionChoice },
    private readonly testOf: (tool: string) => TestRun | undefined,
  ) {
    this.scope = openScope(run, { ...host, sink: this.hold });
    this.watcher = new SideEffectWatcher(run.log);
    this.scope.defer(() => void this.watcher.close());
  }

  private readonly hold: FindingSink = (finding) => {
    // A stub cannot foresee generated arguments, so a request that matches none is no fault here.
    const severity =
      this.plan.settings.rules[finding.rule] ?? (finding.rule === "unmatched-request" ? "off" : undefined);
    if (severity !== "off") this.held.push(finding);
  };

  /** Close `scope` afterwards, even if this fails. */
  async open(): Promise<Connection> {
    this.session = await openSession(this.scope, { ...this.plan, name: "fuzz", suite: "fuzz" });
    const { environment } = this.session;
    await environment.prepare(stepTemplates(environment.settings));
    environment.variables.bindings.builtIn.set(LISTENER_PORT, Number(this.listener.port));
    this.timeoutMs = environment.timeoutMs;
    return this.connect();
  }

  get listener(): URL {
    return new URL(this.session.environment.variables.text(`\${backend.${LISTENER}}`));
  }

  get transport() {
    return this.connection?.link.rpc.transport.name;
  }

  /** In the stateless era, dropping its connection is how an HTTP request is cancelled. */
  get abortWays(): Abort["how"][] {
    return this.transport === "http" && !this.connection?.stateless ? ["cancel", "disconnect"] : ["cancel"];
  }

  /** The named callers, the default one first. */
  get callers(): string[] {
    const { callers, defaultCaller } = this.plan.settings;
    return Object.keys(callers).toSorted((a, b) => Number(b === defaultCaller) - Number(a === defaultCaller));
  }

  get storedData(): StoredData {
    return { workspace: this.session.environment.workspace.path, sentFailures: this.watcher.sentFailures };
  }

  /** What the server has done since the last call of this. stderr has a pipe of its own, which may not have been read yet. */
  async sideEffects(): Promise<SideEffects> {
    await (this.settleMs > 0 ? this.pause(this.settleMs) : nextTurn());
    return this.watcher.take();
  }

  get lost(): boolean {
    return this.stuck || this.connection?.link.rpc.broken !== undefined;
  }

  /** Starts the server again if it crashed or hangs. */
  async connect(): Promise<Connection> {
    const { server } = this.session;
    if (this.stuck) await this.abandon();
    await server.revive();
    this.connection = await server.connection(this.scope.host.owner);
    return this.connection;
  }

  /** Returns undefined if no reply came. The watched rules have then reported why. */
  async send(
    method: string,
    params: JsonObject,
    { asTask, as, abort }: SendOptions = {},
  ): Promise<Observation | undefined> {
    const { session, connection: own = await this.connect() } = this;
    const test = method === "tools/call" ? this.testOf(`${params.name}`) : undefined;
    const owner = { ...(test ?? this.scope.host).owner, sink: this.hold };
    await waitForDelay(plainUse(session), owner.signal);
    // What the server logs after its reply is still about this call.
    this.releaseCaller?.();
    this.releaseCaller = this.scope.activate(owner);
    const signal = abort && AbortSignal.timeout(abort.afterMs);
    const aborting = signal && { cancellation: () => signal, disconnects: abort.how === "disconnect" };
    const call = { ...callFor(owner, this.timeoutMs), ...aborting };
    try {
      const connection =
        as === undefined ? own : await session.server.connectionAs(callerOf(as, this.plan.settings), owner);
      if (connection instanceof AuthRefused) return observeData(connection.reply);
      const reply = await (asTask ? runTask(connection, params, call) : connection.request(method, params, call));
      if (reply.cancelled) return undefined;
      if (method.endsWith("/list")) return observeData(reply);
      const plain = observeContent(reply);
      this.excuseLongText(params, plain);
      const marked = markErrors(plain, session.environment);
      if (test && marked !== plain) this.scope.record({ type: "marked-error", tool: `${params.name}` }, owner);
      return marked;
    } catch (error) {
      if (!(error instanceof TestFailed)) throw error;
      this.stuck ||= call.deadline.passed;
      return undefined;
    } finally {
      session.lastRequestAt = performance.now();
    }
  }

  /** A result that is large because of our own long text shows no fault of the server. */
  private excuseLongText(params: JsonObject, { text, data }: Observation): void {
    const isAboutSize = ({ rule }: Finding) => rule === resultSize.id || rule === tokenBudget.id;
    if (this.held.some(isAboutSize) && JSON.stringify([params, text, data]).includes(RUNES)) this.withdraw(isAboutSize);
  }

  /** A tool as the server lists it now. */
  async definitionOf(name: string): Promise<JsonObject | undefined> {
    const connection = this.connection ?? (await this.connect());
    try {
      return (await connection.tools(callFor(this.scope.host.owner, this.timeoutMs))).get(name);
    } catch (error) {
      if (!(error instanceof TestFailed)) throw error;
      return undefined;
    }
  }

  pause(ms: number): Promise<void> {
    return new Deadline(ms, this.scope.run.signal).pause(ms);
  }

  readWorkspace(): WorkspaceState {
    this.state = stateOf(this.session.environment.workspace.path, this.state);
    return this.state;
  }

  /** The files of `server.logs`, relative to the workspace. */
  async logFiles(): Promise<string[]> {
    const { workspace } = this.session.environment;
    return (await workspace.findLogs()).map((file) => relative(workspace.path, file));
  }

  report(finding: Finding): void {
    this.scope.host.report({ ...finding, server: this.session.server.label });
  }

  /** Drops findings since the last `take` that turn out not to be faults. */
  withdraw(isExcused: (finding: Finding) => boolean): void {
    this.held = this.held.filter((finding) => !isExcused(finding));
  }

  /** The findings since the last call. */
  take(): Finding[] {
    return this.held.splice(0);
  }

  /** Stops the server as a host would, without judging how it ends, and starts it again in the same workspace. */
  async restart(): Promise<void> {
    const before = this.held.length;
    await this.session.server.stop();
    this.held.length = before;
    await this.connect();
  }

  /** Ends the server without waiting for it, and without judging how it ends. */
  async abandon(): Promise<void> {
    const before = this.held.length;
    await this.connection?.link.close(true);
    await this.session?.server.stop();
    this.held.length = before;
    this.stuck = false;
  }
}
