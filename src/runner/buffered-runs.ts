import type { RunEvent, WireEvent } from "../core/events.js";
import type { Finding } from "../core/finding.js";
import type { Owner, OwningTest } from "../core/request-owner.js";
import type { Scope } from "./scope.js";
import { runTest } from "./test-group.js";
import type { TestRun, TestSpec } from "./test-run.js";

/** A run keeps its last events, and never more than twice this many. */
const KEPT_EVENTS = 500;
const KEPT_STDERR_LINES = 10;
/** These are rare, and concern the server as a whole, so they are always logged. */
const PROCESS_EVENTS = new Set(["spawn", "stop", "exit", "leak", "overflow"]);

interface BufferedEvent {
  event: WireEvent | RunEvent;
  connection?: number;
  at: number;
}

/** A run of a test that has ended, and of which nothing has reached the log. */
export interface BufferedRun {
  test: TestRun;
  events: BufferedEvent[];
}

/** Runs tests on a scope and keeps their events out of the log, so that the caller can choose which runs to report. */
export class BufferedRuns {
  private readonly running = new Map<OwningTest, BufferedEvent[]>();
  /** A line of stderr names no request, so the runs that overlap it share it. */
  private readonly stderr: BufferedEvent[] = [];

  /** `onEvent` sees every event of the scope until `close`. */
  constructor(
    private readonly scope: Scope,
    onEvent?: (event: WireEvent | RunEvent, owner: Owner, connection?: number) => void,
  ) {
    scope.divert = (event, owner, connection) => {
      onEvent?.(event, owner, connection);
      if (PROCESS_EVENTS.has(event.type)) return scope.run.log.add(event, { connection });
      // An HTTP status names no request either, so among several runs it may be another's.
      if (event.type === "http" && this.running.size > 1) return;
      const [events, kept] =
        event.type === "stderr" ? [this.stderr, KEPT_STDERR_LINES] : [this.running.get(owner.test), KEPT_EVENTS];
      if (events && events.push({ event, connection, at: performance.now() }) > 2 * kept) events.splice(0, kept);
    };
  }

  async run(spec: TestSpec, body: (test: TestRun) => Promise<unknown>): Promise<BufferedRun> {
    const startedAt = performance.now();
    const test = this.scope.beginUnlogged(spec);
    const events: BufferedEvent[] = [];
    this.running.set(test, events);
    await runTest(this.scope, test, () => body(test));
    test.end();
    this.running.delete(test);
    if (test.outcome !== "passed") events.push(...this.stderr.filter(({ at }) => at >= startedAt));
    return { test, events };
  }

  close(): void {
    this.scope.divert = undefined;
  }
}

/** Logs the events of a buffered run as those of `test`. */
export function logEvents({ run: { log } }: Scope, { events }: BufferedRun, test: TestRun): void {
  for (const { event, connection, at } of events.toSorted((a, b) => a.at - b.at))
    log.add(event, { test: test.logId, connection }, at);
}

/** Gives `test` the findings and the outcome of a buffered run. `remark` is added to the evidence of each fault. */
export function adoptOutcome({ test: ran }: BufferedRun, test: TestRun, remark?: string): void {
  for (const finding of ran.findings) test.record(ran.faults.includes(finding) ? withRemark(finding, remark) : finding);
  for (const cause of ran.causes) test.addCause(withRemark(cause, remark));
  test.skipped ??= ran.skipped;
}

export function withRemark<T extends Pick<Finding, "evidence">>(problem: T, remark: string | undefined): T {
  return { ...problem, evidence: [remark, problem.evidence].filter(Boolean).join("\n") || undefined };
}
