import type { RequestId, RunEvent, WireEvent } from "../core/events.js";
import { at, type Json, type JsonObject, textAt } from "../core/json.js";
import type { OwningTest } from "../core/request-owner.js";
import { SUBSCRIPTIONS } from "../protocol/messages.js";
import type { TestRun } from "../runner/test-run.js";
import { Latencies, LatencyTable } from "./latencies.js";

type Row = ReturnType<LatencyTable["row"]>;

interface Request {
  row: Row;
  /** When it was sent, or should have been. */
  startedAt: number;
  /** It was in flight during the measured time. */
  measured: boolean;
}

/** The work that the server has done since the load began. A leak grows with one of these. */
export interface Work {
  requests: number;
  closedSessions: number;
  abandonedSessions: number;
  /** The calls that may have stored something, and the length of their arguments as JSON. */
  writes: number;
  writtenBytes: number;
}

/** Times every request on the wire, from all clients. */
export class Meter {
  readonly table = new LatencyTable();
  readonly work: Work = { requests: 0, closedSessions: 0, abandonedSessions: 0, writes: 0, writtenBytes: 0 };
  /** Since the timeline last took them. */
  readonly recent = new Latencies();
  failedRuns = 0;
  /** The replies that came within the measured time. */
  replies = 0;
  private from = Number.POSITIVE_INFINITY;
  private until = Number.POSITIVE_INFINITY;
  private readonly inFlight = new Map<string, Request>();
  private readonly sentBy = new WeakMap<OwningTest, Request[]>();
  private readonly delays = new WeakMap<OwningTest, number>();

  /** `onlyReads` says whether a tool is marked as one that stores nothing. */
  constructor(private readonly onlyReads: (tool: string) => boolean) {}

  get requestsInFlight(): number {
    return this.inFlight.size;
  }

  startMeasuring(): void {
    this.from = performance.now();
  }

  /** Returns for how long it has measured. */
  stopMeasuring(): number {
    this.until = Math.min(this.until, performance.now());
    return Math.max(0, this.until - this.from);
  }

  /** The test begins this long after its planned start. Its next request is timed from that start. */
  beginsLate(test: OwningTest, ms: number): void {
    this.delays.set(test, ms);
  }

  see(event: WireEvent | RunEvent, test: OwningTest, connection?: number): void {
    if (event.type === "refused" || event.type === "unanswered") this.end(connection, event.id);
    else if (event.type === "cancelled") this.inFlight.delete(keyOf(connection, event.id));
    if (event.type !== "message") return;
    const { id, method, params } = event.message;
    if (event.direction === "received") {
      if (method === undefined) this.end(connection, id);
    } else if (method === "notifications/cancelled") this.inFlight.delete(keyOf(connection, at(params, "requestId")));
    else if (method !== undefined && id !== undefined && method !== SUBSCRIPTIONS.listen)
      this.begin(event.message, test, connection);
  }

  /** Counts a run that did not pass as an error of the request that its first fault names, or else of its last one. */
  countFailure(test: TestRun): void {
    this.failedRuns++;
    const requests = this.sentBy.get(test) ?? [];
    const failed = requests.findLast(({ row }) => row.name === test.faults[0]?.subject) ?? requests.at(-1);
    if (failed?.measured) failed.row.errors++;
  }

  private begin({ id, method, params }: JsonObject, test: OwningTest, connection?: number): void {
    const tool = method === "tools/call" ? textAt(params, "name") : undefined;
    if (tool !== undefined && !this.onlyReads(tool)) {
      this.work.writes++;
      this.work.writtenBytes += JSON.stringify(at(params, "arguments") ?? {}).length;
    }
    const row = tool === undefined ? this.table.row("method", `${method}`) : this.table.row("tool", tool);
    const request = { row, startedAt: performance.now() - (this.delays.get(test) ?? 0), measured: false };
    this.delays.delete(test);
    this.inFlight.set(keyOf(connection, id), request);
    const earlier = this.sentBy.get(test);
    if (earlier) earlier.push(request);
    else this.sentBy.set(test, [request]);
  }

  private end(connection: number | undefined, id: Json | undefined): void {
    const key = keyOf(connection, id);
    const request = this.inFlight.get(key);
    if (!request) return;
    this.inFlight.delete(key);
    const now = performance.now();
    this.work.requests++;
    this.recent.record(now - request.startedAt);
    // A request that overlaps the measured time at all counts, so that a stall at either end of it is not lost.
    request.measured = now >= this.from && request.startedAt <= this.until;
    if (!request.measured) return;
    request.row.latencies.record(now - request.startedAt);
    if (now <= this.until) this.replies++;
  }
}

const keyOf = (connection: number | undefined, id: RequestId | Json | undefined) => `${connection} ${id}`;
