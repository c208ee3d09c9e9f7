import {
  type Event,
  FORMAT_VERSION,
  type Origin,
  type RunEvent,
  type RunStart,
  type TestInfo,
  type WireEvent,
} from "../core/events.js";
import { type Report, ReportBuilder } from "../core/report-builder.js";
import { ORDERS_PER_FILE } from "./shards.js";
import { readLog, type StoredLog } from "./stored-log.js";
import { testId } from "./test-run.js";

const UNFINISHED = "the log ends in the middle of this test";

/** Plays stored logs, of one run or of its shards, as the one log that a single process would have written. */
export class StoredLogPlayer {
  /** Whether every log so far is complete. */
  complete = true;
  private readonly summary = new ReportBuilder();
  private connections = 0;
  private atMs = 0;

  constructor(
    start: RunStart,
    private readonly listen: (event: Event) => void,
  ) {
    this.add({ ...start, type: "run-start" });
  }

  /** Adds an event that is in no stored log, such as a verdict on all shards together. */
  add(body: WireEvent | RunEvent, origin?: Origin): void {
    this.emit({ ...body, ...origin, formatVersion: FORMAT_VERSION, atMs: this.atMs });
  }

  /**
   * Each process numbers its connections from 1 and, unless it ran a shard, its tests from 0. So connections are renumbered, and
   * `after`, the log's position in the run, offsets the order of its tests. Logs that hold the same tests each get a `label`, which
   * keeps those apart.
   */
  async play(log: StoredLog, after: number, label?: string): Promise<void> {
    const earlierConnections = this.connections;
    const running = new Map<string, { info: TestInfo; since: number; failed: boolean }>();
    let [ended, lastMs] = [false, 0];
    const uncut = await readLog(log, (event) => {
      lastMs = event.atMs;
      if (event.type === "run-start" || event.type === "run-end") {
        ended = event.type === "run-end" && !event.interrupted;
        this.atMs = Math.max(this.atMs, event.atMs);
        return;
      }
      if (label !== undefined) labelTests(event, label);
      if (event.connection !== undefined) {
        event.connection += earlierConnections;
        this.connections = Math.max(this.connections, event.connection);
      }
      if (event.type === "test-start" || event.type === "test-end") event.order += after * ORDERS_PER_FILE;
      if (event.type === "test-start") {
        const { type, formatVersion, atMs, test, ...info } = event;
        running.set(info.id, { info, since: atMs, failed: false });
      } else if (event.type === "test-end") running.delete(event.id);
      else if (event.type === "finding" && event.finding.severity === "error") {
        const test = running.get(event.test ?? "");
        if (test) test.failed = true;
      }
      this.emit(event);
    });
    this.complete &&= uncut && ended;
    for (const { info, since, failed } of running.values()) {
      const outcome = failed ? ({ status: "failed" } as const) : ({ status: "errored", reason: UNFINISHED } as const);
      this.add({ type: "test-end", ...info, ...outcome, durationMs: Math.round(lastMs - since) }, { test: info.id });
    }
  }

  /** The report of the events so far. */
  report(): Report {
    return this.summary.report();
  }

  finish(): Report {
    this.add({ type: "run-end", interrupted: !this.complete });
    return this.report();
  }

  private emit(event: Event): void {
    this.atMs = Math.max(this.atMs, event.atMs);
    this.summary.add(event);
    this.listen(event);
  }
}

function labelTests(event: Event, label: string): void {
  const own = (id: string) => testId(id, label);
  event.test &&= own(event.test);
  if (event.type === "test-start" || event.type === "test-end")
    [event.id, event.name] = [own(event.id), `${event.name} (${label})`];
  else if (event.type === "kept") event.tests = event.tests.map(own);
}
