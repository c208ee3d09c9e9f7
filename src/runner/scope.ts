// The life of every test: open a scope, begin the test in it, end the test, close the scope.

import { setMaxListeners } from "node:events";
import { rm } from "node:fs/promises";
import { NoVerdict } from "../core/errors.js";
import type { RunEvent, WireEvent } from "../core/events.js";
import type { Finding } from "../core/finding.js";
import type { Limits } from "../core/limits.js";
import { portablePath } from "../core/portable-path.js";
import type { Owner, OwningTest } from "../core/request-owner.js";
import { describeFileError } from "../environment/file-error.js";
import type { Workspace } from "../environment/workspace.js";
import type { ConnectionState } from "../rules/connection-state.js";
import type { GivenSecrets } from "../rules/given-secrets.js";
import type { SizeLimits } from "../rules/size-limits.js";
import type { EventLog } from "./event-log.js";
import type { FindingFilter, Watch } from "./route-events.js";
import { routeEvents } from "./route-events.js";
import type { TestSpec } from "./test-run.js";
import { TestRun } from "./test-run.js";

/** What all scopes of a run share. */
export interface RunContext {
  log: EventLog;
  /** Paths in the log are relative to this folder. */
  cwd: string;
  /** Aborted by Ctrl-C. Its reason is a `TestSkipped`. */
  signal: AbortSignal;
  limits: Limits;
  /** Keeps the workspaces of passing tests too. */
  keep?: boolean;
  /** Set if several processes take part in the run: the identity of the process that they belong to. */
  sharedKey?: string;
  /** These remove what serves the whole run, once its last scope has closed. */
  cleanups: (() => void)[];
}

/** When a scope's workspace is kept. `on-failure` includes `on-request`. */
export type KeepPolicy = "on-failure" | "on-request" | "never";

/** `host` is the test that owns set-up, start-up and shutdown. A test that has the scope to itself is its own host. */
export function openScope(run: RunContext, host: TestSpec): Scope {
  return new Scope(run, host);
}

/** One workspace with its servers, and the tests that use them. It gives each event to the test that it belongs to. */
export class Scope {
  readonly host: TestRun;
  workspace?: Workspace;
  /** The state of each connection, by its number in the log, until it closes or its process exits. */
  readonly connections = new Map<number, ConnectionState>();
  /** How large each test lets a result be. A test without an entry has the host's limits. */
  readonly sizeLimits = new WeakMap<OwningTest, SizeLimits>();
  /** While this is set, it gets the scope's events in place of the log. */
  divert?: (event: WireEvent | RunEvent, owner: Owner, connection?: number) => void;
  /** Adds what the scope knows of its server to a fault of one of its tests. */
  explain = (fault: Finding) => fault;
  /** Of a test that has ended well, only the id is kept, since a suite may have very many. */
  private readonly testIds: string[] = [];
  private readonly tests: TestRun[] = [];
  private active: Owner[] = [];
  private readonly cleanups: (() => Promise<void> | void)[] = [];

  constructor(
    readonly run: RunContext,
    host: TestSpec,
  ) {
    // Every request in flight listens to the signal, and Node warns of more than ten listeners.
    setMaxListeners(0, run.signal);
    this.host = this.begin(host);
  }

  /** Begins one more test on this scope. Several may run at once. It lasts until its `end`, or until the scope closes. */
  beginTest(spec: TestSpec): TestRun {
    const test = this.begin(spec);
    this.testIds.push(test.info.id);
    const { tests } = this;
    // Tests mostly end in order, so the one before the last is the one to look at.
    if (tests.at(-2)?.ended && !tests.at(-2)?.failureSummary) tests.splice(-2, 1);
    tests.push(test);
    return test;
  }

  /** Begins a test that the log never shows, and that the scope does not keep. The caller must end it. */
  beginUnlogged(spec: TestSpec): TestRun {
    return this.begin({ ...spec, logged: "never" });
  }

  private begin(spec: TestSpec): TestRun {
    const { log, signal } = this.run;
    const test = new TestRun(log, spec, signal, (fault) => this.explain(fault));
    if (!spec.logged) log.add({ type: "test-start", ...test.info }, { test: test.info.id });
    return test;
  }

  /**
   * Marks an owner as active, until the returned function is called or its test ends. An event that names no request, such as a
   * line of stderr, goes to the owner that became active last.
   */
  activate(owner: Owner): () => void {
    this.active = this.active.filter(({ test }) => !test.ended);
    this.active.push(owner);
    return () => {
      this.active = this.active.filter((each) => each !== owner);
    };
  }

  async during<T>(owner: Owner, work: () => Promise<T>): Promise<T> {
    const release = this.activate(owner);
    try {
      return await work();
    } finally {
      release();
    }
  }

  get activeOwner(): Owner {
    return this.active.findLast(({ test }) => !test.ended) ?? this.host.owner;
  }

  record(event: WireEvent | RunEvent, owner = this.activeOwner, connection?: number): void {
    if (this.divert) this.divert(event, owner, connection);
    else this.run.log.add(event, { test: owner.test.logId, connection });
  }

  /** Logs a new connection, and applies the watched rules to it. Only findings that pass `filter` are reported. */
  watch(server: string, filter?: FindingFilter, secrets?: GivenSecrets): Watch {
    return routeEvents(this, server, filter, secrets);
  }

  /** Cleanups run in reverse order. Each runs even if a test or another cleanup has failed. */
  defer(cleanup: () => Promise<void> | void): void {
    this.cleanups.push(cleanup);
  }

  /** Runs the cleanups. `close` does this too, so call it only to add verdicts after the servers have stopped. */
  async tearDown(): Promise<void> {
    this.active = [];
    for (let cleanup = this.cleanups.pop(); cleanup; cleanup = this.cleanups.pop()) {
      try {
        await cleanup();
      } catch (error) {
        this.host.stoppedBy(error);
      }
    }
  }

  /** Tears the scope down, keeps or removes its workspace, and ends the tests that are still open. */
  async close(keep: KeepPolicy = "on-failure"): Promise<void> {
    await this.tearDown();
    const all = [...this.tests, this.host];
    if (this.workspace) await this.keepOrRemove(this.workspace, all, keep);
    for (const test of all) test.end();
  }

  private async keepOrRemove(workspace: Workspace, all: TestRun[], keep: KeepPolicy): Promise<void> {
    const { run } = this;
    const failed = keep === "on-failure" ? all.filter(({ failureSummary }) => failureSummary) : [];
    const requested = workspace.keepReason ?? (run.keep ? "--keep was given" : undefined);
    const reason = keep === "never" ? undefined : (failed[0]?.failureSummary ?? requested);
    const folder = portablePath(run.cwd, workspace.folder);
    try {
      if (reason === undefined) return workspace.remove();
      await workspace.keep(reason, run.log.redactor);
      run.log.add({
        type: "kept",
        folder,
        tests:
          failed.length > 0 && !run.keep ? failed.map(({ info }) => info.id) : [...this.testIds, this.host.info.id],
      });
    } catch (error) {
      this.host.stoppedBy(
        new NoVerdict(`cannot ${reason === undefined ? "remove" : "keep"} ${folder}: ${describeFileError(error)}`),
      );
      // If keeping failed part-way, the folder may still hold unredacted secrets.
      if (reason !== undefined) await rm(workspace.folder, { recursive: true, force: true }).catch(() => {});
    }
  }
}
