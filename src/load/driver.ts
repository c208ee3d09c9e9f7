import { setTimeout as sleep } from "node:timers/promises";
import type { Finding } from "../core/finding.js";
import { FIXED_LIMITS } from "../core/limits.js";
import type { FindingSink } from "../core/request-owner.js";
import type { BufferedRun } from "../runner/buffered-runs.js";
import { Client, type Target } from "./client.js";
import type { LoadedTest } from "./loaded-test.js";
import type { Meter } from "./meter.js";
import type { Suites } from "./solo-runs.js";

/** A `lasting` session has at least this many tests, so that even a slow server gets far more requests than sessions. */
const LASTING_TESTS = 25;
/** The share of sessions that end with their client vanishing, while clients do. */
const VANISHING_SHARE = 0.25;

/**
 * How clients use HTTP sessions. `mixed` and `lasting` keep one for a few seconds, and under `mixed` some clients then vanish.
 * `closed` and `abandoned` open as many sessions as they can, and end all in that way.
 */
export type SessionPattern = "mixed" | "lasting" | "closed" | "abandoned";

export interface Pace {
  clients: number;
  /** Tests a second. Without it, each client starts a test when its last one has ended. */
  rate?: number;
  /** How long a session lasts, on average. */
  sessionMs: number;
}

/** A client, and how far it has got. */
interface Worker {
  client: Client;
  /** What is left of its suite. */
  tests: LoadedTest[];
  suitesBegun: number;
  /** A test of its suite has failed, so later ones may lack what they need. */
  hasFailed: boolean;
  session?: { endsAt: number; tests: number };
  /** How many sessions to open and end with no test in them. */
  emptySessions: number;
}

/** Keeps clients running the suites, until it is stopped. */
export class Driver {
  pattern: SessionPattern = "mixed";
  /** Planned tests that found no client before the end. */
  notStarted = 0;
  /** The server does not let clients end their sessions. */
  keepsSessions = false;
  /** It refused a session while clients abandoned theirs, as a server with a limit does. */
  refusedSession = false;
  readonly startedAt = performance.now();
  mostClients = 0;
  private readonly workers = new Set<Worker>();
  private stopped = false;
  private keepsRate = true;
  private discarding = false;
  private endedSessions = 0;
  private readonly sink: FindingSink;
  private readonly finished: Promise<unknown>;

  constructor(
    private readonly suites: Suites,
    private readonly target: Target,
    private readonly meter: Meter,
    private readonly pace: Pace,
    /** Sees each finding first, and returns whether it takes it from its test. */
    takes: (finding: Finding) => boolean,
  ) {
    this.sink = (finding, pass) => takes(finding) || pass(finding);
    const first = Array.from({ length: pace.clients }, () => this.addWorker());
    this.finished = pace.rate
      ? this.runAtRate(first, pace.rate)
      : Promise.all(first.map((worker) => this.runInTurn(worker)));
  }

  get clients(): number {
    return this.workers.size;
  }

  /**
   * From now on the rate is only an upper limit, and a slow server gets no more clients. The leak check does other work than the user
   * asked for, such as opening many sessions, and must not overload the server with it.
   */
  endMeasuring(): void {
    this.keepsRate = false;
  }

  /** Starts no more tests, and ignores how the running ones end. */
  abort(): void {
    this.stopped = this.discarding = true;
  }

  /** Waits for the tests that have begun, and closes the sessions. */
  async stop(): Promise<void> {
    this.stopped = true;
    await this.finished;
    await Promise.all([...this.workers].map(({ client }) => client.close()));
  }

  private addWorker(): Worker {
    // Clients begin with different suites.
    const worker = {
      client: new Client(this.target),
      tests: [],
      suitesBegun: this.clients,
      hasFailed: false,
      emptySessions: 0,
    };
    this.mostClients = Math.max(this.mostClients, this.workers.add(worker).size);
    return worker;
  }

  private async runInTurn(worker: Worker): Promise<void> {
    while (!this.stopped && !this.target.session.scope.run.signal.aborted) await this.takeTurn(worker);
  }

  private async runAtRate(idle: Worker[], rate: number): Promise<void> {
    const busy = new Set<Promise<unknown>>();
    let started = 0;
    const plannedAt = () => this.startedAt + (started * 1000) / rate;
    while (!this.stopped) {
      while (plannedAt() <= performance.now()) {
        if (!this.keepsRate && busy.size >= this.pace.clients) break;
        const worker = idle.shift() ?? (this.clients < FIXED_LIMITS.clients ? this.addWorker() : undefined);
        if (!worker) break;
        const turn: Promise<unknown> = this.takeTurn(worker, plannedAt())
          .then(() => this.rest(worker, idle))
          .then(() => busy.delete(turn));
        busy.add(turn);
        started++;
      }
      const overdue = Math.max(0, Math.floor(((performance.now() - plannedAt()) * rate) / 1000));
      if (this.keepsRate) this.notStarted = this.clients === FIXED_LIMITS.clients ? overdue : 0;
      else started += overdue;
      await sleep(Math.min(100, Math.max(1, plannedAt() - performance.now())));
    }
    await Promise.all(busy);
  }

  /** The clients that a stall has called for leave again once there are enough idle ones. */
  private async rest(worker: Worker, idle: Worker[]): Promise<void> {
    if (worker.tests.length > 0 || idle.length < this.pace.clients) return void idle.push(worker);
    await this.endSession(worker.client);
    this.workers.delete(worker);
  }

  /** Runs the client's next test, or opens an empty session. Then it ends the session, if that is due. */
  private async takeTurn(worker: Worker, plannedAt?: number): Promise<void> {
    const { client } = worker;
    const churning = this.pattern === "closed" || this.pattern === "abandoned";
    const isEmpty = churning && worker.tests.length === 0 && worker.emptySessions-- > 0;
    if (isEmpty) await this.connect(worker);
    else await this.runTest(worker, plannedAt);
    worker.session ??= { endsAt: performance.now() + this.pace.sessionMs * (0.25 + 1.5 * Math.random()), tests: 0 };
    const { endsAt, tests } = worker.session;
    worker.session.tests++;
    if (worker.tests.length > 0 || !client.hasOwnSession || this.stopped) return;
    // Sessions that the server keeps would look like growth with the requests.
    const lasts = this.pattern === "lasting" && (tests < LASTING_TESTS || this.keepsSessions);
    if (!churning && (lasts || performance.now() < endsAt)) return;
    worker.session = undefined;
    await this.endSession(client);
    // Otherwise the handshake would count as a delay of the next planned test.
    if (plannedAt !== undefined && !churning) await this.connect(worker);
  }

  private async runTest(worker: Worker, plannedAt?: number): Promise<void> {
    if (worker.tests.length === 0) {
      worker.tests = [...(this.suites[worker.suitesBegun++ % this.suites.length] ?? [])];
      // A session has to last for a whole suite. Empty ones in between keep long suites from making sessions rare.
      [worker.hasFailed, worker.emptySessions] = [false, worker.tests.length - 1];
      worker.client.beginSuite();
    }
    const loaded = worker.tests.shift() as LoadedTest;
    const { pattern } = this;
    const run = await worker.client.run(loaded.test, {
      sink: this.sink,
      onConnected:
        plannedAt === undefined ? undefined : (test) => this.meter.beginsLate(test, performance.now() - plannedAt),
    });
    const passed = run.test.outcome === "passed";
    const mayFollow = worker.hasFailed && !passed && run.test.faults.every(({ rule }) => rule === "expectation");
    worker.hasFailed ||= !passed;
    this.record(loaded, run, { pattern, client: worker.client, mayFollow });
    // A client whose handshake failed would never try again.
    if (!worker.client.isConnected) await worker.client.close();
  }

  private async connect({ client }: Worker): Promise<void> {
    const first = this.suites[0]?.[0] as LoadedTest;
    const { pattern } = this;
    const run = await client.connect(first.test, this.sink);
    if (run.test.outcome === "passed") return;
    this.record(first, run, { pattern, client, mayFollow: false });
    await client.close();
  }

  private record(
    loaded: LoadedTest,
    run: BufferedRun,
    { pattern, client, mayFollow }: { pattern: SessionPattern; client: Client; mayFollow: boolean },
  ): void {
    const { outcome } = run.test;
    if (this.discarding || outcome === "skipped") return;
    if (outcome !== "passed" && pattern === "abandoned" && !client.isConnected) this.refusedSession = true;
    else {
      if (outcome !== "passed") this.meter.countFailure(run.test);
      if (!mayFollow) loaded.add(run, performance.now() - this.startedAt);
    }
  }

  private async endSession(client: Client): Promise<void> {
    if (!client.hasOwnSession || !client.isConnected) return;
    const { work } = this.meter;
    const vanishes =
      this.pattern === "abandoned" || (this.pattern === "mixed" && this.endedSessions++ % (1 / VANISHING_SHARE) === 1);
    const isLeft = vanishes ? await client.vanish() : !(await client.close());
    this.keepsSessions ||= isLeft && !vanishes;
    work[isLeft ? "abandonedSessions" : "closedSessions"]++;
  }
}
