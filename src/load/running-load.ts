import { StreamableHttp } from "../connection/streamable-http.js";
import { formatDuration } from "../core/duration.js";
import type { Finding } from "../core/finding.js";
import { FIXED_LIMITS } from "../core/limits.js";
import { count } from "../core/text.js";
import { programsOf } from "../environment/resource-usage.js";
import { handleLeak, memoryLeak } from "../rules/load.js";
import { processCrash } from "../rules/watched/process-crash.js";
import { withRemark } from "../runner/buffered-runs.js";
import type { Policy } from "../runner/test-run.js";
import { type TestRun, testId } from "../runner/test-run.js";
import type { Target } from "./client.js";
import { Driver } from "./driver.js";
import type { Resource } from "./growth.js";
import { checkLeaks, type Observations } from "./leak-check.js";
import type { Meter } from "./meter.js";
import { Monitor } from "./monitor.js";
import type { Suites } from "./solo-runs.js";
import { Supervisor } from "./supervisor.js";
import { judgeLatency, judgeLeaks } from "./verdicts.js";

export interface LoadOptions {
  clients: number;
  /** The user has given `--clients` or `--rate`. */
  isPaceChosen: boolean;
  /** Tests a second. */
  rate?: number;
  durationMs: number;
  maxP95Ms?: number;
  replicas?: number;
  /** A test that takes longer than this alone is left out. */
  slowestMs?: number;
  /** The command that runs the whole load again. */
  rerun: string[];
}

/** The warm-up, a session, and the time in which clients vanish each last this share of `--duration`, up to their limit. */
const SHARE_OF_DURATION = 0.25;
const LONGEST_MS = { warmUp: 3000, session: 3000, vanishing: 60_000 };
/** With its event loop busier than this, wiretrial cannot send much more. */
const BUSY = 0.9;
/** These only pass messages on to a server that runs elsewhere. */
const RELAYS = /^(docker|docker-compose|podman|nerdctl|kubectl|ssh)(\.exe)?$/;

const LEAK_TESTS: { name: string; rule: string; resources: Resource[] }[] = [
  { name: "frees its memory", rule: memoryLeak.id, resources: ["memory"] },
  {
    name: "frees its files, sockets and child processes",
    rule: handleLeak.id,
    resources: ["processes", "descriptors"],
  },
];

/** One load on an open server: the warm-up, the measured time, the leak check, and their verdicts. */
export class RunningLoad {
  private readonly driver: Driver;
  private readonly monitor: Monitor;
  private readonly supervisor: Supervisor;
  /** Why the server's resources cannot be watched, if they cannot. */
  private readonly unseen?: string;
  private readonly notes: string[] = [];
  private crash?: Finding;
  private order = Number.MAX_SAFE_INTEGER - 100;

  constructor(
    private readonly suites: Suites,
    private readonly target: Target,
    private readonly meter: Meter,
    private readonly options: LoadOptions,
    private readonly policy: Policy,
  ) {
    const { server, scope } = target.session;
    const { clients, rate, durationMs } = options;
    this.unseen = whyUnseen(server.processes.length, programsOf(server.processes));
    this.monitor = new Monitor(meter, this.unseen ? [] : server.processes, durationMs);
    const pace = { clients, rate, sessionMs: this.shareOfDuration("session") };
    this.driver = new Driver(suites, target, meter, pace, (finding) => this.takesCrash(finding));
    this.supervisor = new Supervisor(scope.run, this.driver, meter, this.monitor);
  }

  /** Ends the load if the finding is a crash, and returns whether it is. */
  takesCrash(finding: Finding): boolean {
    if (finding.rule !== processCrash.id) return false;
    const { supervisor, driver, meter } = this;
    const when = `after ${formatDuration(performance.now() - driver.startedAt)} of load`;
    this.crash ??= withRemark(
      finding,
      `${when}: ${supervisor.describe()}, ${count(meter.requestsInFlight, "request")} in flight`,
    );
    supervisor.stop ??= { by: "crash", reason: "the server exited" };
    driver.abort();
    return true;
  }

  async perform(): Promise<void> {
    const { driver, supervisor, meter, options } = this;
    const { startedAt, durationMs, sessions, since } = await this.measure();
    driver.endMeasuring();
    const observations = await this.checkLeaks(since);
    await driver.stop();
    const { stop } = supervisor;
    for (const test of this.suites.flat()) test.end(stop?.by === "limit" ? undefined : stop?.reason);

    if (driver.notStarted > 0)
      this.notes.push(
        `${count(driver.notStarted, "test")} never started, since ${FIXED_LIMITS.clients} clients were already waiting for the server.`,
      );
    if (stop?.by === "limit") this.notes.push(`${stop.reason.replace(/^t/, "T")}.`);
    const hasLeak = await this.judgeLeaks(observations);
    if (this.crash) await this.judge("stays up under load", (test) => test.record(this.crash as Finding));
    else if (stop?.by === "limit" && !hasLeak)
      await this.judge("lasts for the whole load", (test) =>
        test.addCause({ reason: stop.reason, fix: "Try fewer --clients, or a --rate." }),
      );

    const { rate, replicas, maxP95Ms } = options;
    const run = {
      startedAt,
      durationMs,
      clients: driver.mostClients,
      rate,
      replicas,
      replies: meter.replies,
      sessions,
      notes: this.notes,
      samples: this.monitor.samples,
    };
    const event = meter.table.toEvent([run]);
    this.target.session.scope.run.log.add(event);
    if (maxP95Ms !== undefined)
      await this.judge(`answers 95% of calls within ${formatDuration(maxP95Ms)}`, (test) =>
        judgeLatency(test, event.load, maxP95Ms),
      );
  }

  /** Runs the warm-up and the measured time. `since` is when clients stopped vanishing, if they did. */
  private async measure() {
    const { driver, supervisor, meter, options } = this;
    const pace = options.rate ? `${count(options.rate, "test")} a second` : count(driver.clients, "client");
    await supervisor.runFor("warm-up", "Warming up", this.shareOfDuration("warmUp"));
    const [startedAt, before, idle] = [new Date().toISOString(), { ...meter.work }, performance.eventLoopUtilization()];
    meter.startMeasuring();
    const title = `Measuring for ${formatDuration(options.durationMs)}, with ${pace}`;
    const endsAt = performance.now() + options.durationMs;
    await supervisor.runFor("measuring", title, this.shareOfDuration("vanishing"));
    // From here on, sessions that a server keeps for vanished clients do not add to its growth.
    driver.pattern = "lasting";
    const since = performance.now();
    const stop = await supervisor.runFor("measuring", title, endsAt - performance.now());
    const durationMs = Math.round(meter.stopMeasuring());

    const { utilization } = performance.eventLoopUtilization(idle);
    if (utilization > BUSY)
      this.notes.push(
        `wiretrial itself was the bottleneck: it was busy ${Math.round(100 * utilization)}% of the time, so the server may be faster than these figures. Run several loads at once, and merge them with \`wiretrial report\`.`,
      );
    const [closed, abandoned] = [
      meter.work.closedSessions - before.closedSessions,
      meter.work.abandonedSessions - before.abandonedSessions,
    ];
    return {
      startedAt,
      durationMs,
      sessions: this.isOverHttp ? { closed, abandoned } : undefined,
      since: stop ? 0 : since,
    };
  }

  private async checkLeaks(since: number): Promise<Observations | undefined> {
    const { driver, monitor, supervisor, options } = this;
    if (this.unseen || LEAK_TESTS.every(({ rule }) => this.policy.rules[rule] === "off")) return undefined;
    const hasSessionIds = this.target.session.server.connections.some(
      ({ link: { rpc } }) => rpc.transport instanceof StreamableHttp && rpc.transport.session !== undefined,
    );
    return checkLeaks({
      monitor,
      driver,
      durationMs: options.durationMs,
      since,
      sessions: { closed: this.isOverHttp && !driver.keepsSessions, abandoned: hasSessionIds },
      runFor: (...more) => supervisor.runFor("leak check", ...more),
    });
  }

  /** Returns whether a leak was found. */
  private async judgeLeaks(observations: Observations | undefined): Promise<boolean> {
    const { stop } = this.supervisor;
    let found = false;
    for (const { name, resources } of LEAK_TESTS.filter(({ rule }) => this.policy.rules[rule] !== "off"))
      await this.judge(name, async (test) => {
        const notes = observations ? await judgeLeaks(test, resources, observations, this.monitor.processes) : [];
        const isUncounted = process.platform !== "linux" && resources.includes("descriptors");
        test.skipped =
          this.unseen ??
          stop?.reason ??
          test.skipped ??
          (isUncounted ? "open files are counted only on Linux" : undefined);
        if (test.skipped === undefined) this.notes.push(...notes);
        found ||= test.findings.length > 0;
      });
    return found;
  }

  private async judge(name: string, judge: (test: TestRun) => Promise<void> | void): Promise<void> {
    const { policy } = this;
    const test = this.target.session.scope.beginTest({
      info: { id: testId("load", name), name, order: this.order++, rerun: this.options.rerun },
      policy,
    });
    await judge(test);
    test.end();
  }

  private get isOverHttp(): boolean {
    return this.target.session.environment.settings.server.url !== undefined;
  }

  private shareOfDuration(part: keyof typeof LONGEST_MS): number {
    return Math.min(LONGEST_MS[part], this.options.durationMs * SHARE_OF_DURATION);
  }
}

function whyUnseen(started: number, programs: string[]): string | undefined {
  if (started === 0) return "wiretrial did not start the server, so it cannot see its processes";
  if (programs.length === 0) return "wiretrial cannot list the server's processes on this system";
  const relay = programs.find((each) => RELAYS.test(each));
  return relay && `the server runs behind ${relay}, so wiretrial cannot see its processes`;
}
