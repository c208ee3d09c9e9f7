import { appendFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type Event, FORMAT_VERSION, type Origin, type RunEvent, type WireEvent } from "../core/events.js";
import { isObject, type Json, partsOf } from "../core/json.js";
import { lostInParsing } from "../core/json-data.js";
import type { Redactor } from "../core/redactor.js";
import { describeFileError } from "../environment/file-error.js";

/** Fields whose values wiretrial chooses. They are never redacted, so a secret such as "test" cannot break the log. */
const UNREDACTED_FIELDS = new Set(
  "type test tests id kind status direction revision transport rule severity source by after cause startedAt verdict effect".split(
    " ",
  ),
);
/** Fields that hold the server's data or a command line. There a key or a number can be a secret too, or name one. */
const DATA_FIELDS = new Set(["message", "value", "serverInfo", "request", "expected", "actual", "argv", "rerun"]);
/** Fields that explain a failure, where the reader needs to know which secret was redacted. */
const EXPLANATION_FIELDS = new Set([
  "message",
  "evidence",
  "reason",
  "items",
  "wanted",
  "unwanted",
  "expected",
  "actual",
]);
const FLUSH_CHARACTERS = 2 ** 18;
const FLUSH_MS = 100;
const BATCH_EVENTS = 500;
const BATCH_MS = 20;

/** The run's only record. Nothing reaches the disk or a reporter unredacted. */
export class EventLog {
  /** Why the file is incomplete, if it is. The run goes on, so that it still cleans up and reports. */
  failure?: string;
  /** Called when the file first cannot be written. */
  onFailure?: (failure: string) => void;
  private readonly start = performance.now();
  private readonly listeners = new Set<(event: Event) => void>();
  private unwritten = "";
  private holds = 0;
  private connections = 0;
  private readonly waiting: Event[] = [];
  private batchTimer?: NodeJS.Timeout;
  private flushTimer?: NodeJS.Timeout;

  /**
   * A `batched` log queues its events, so that `catchUp` can process them while a server is busy. Use it only where no user code
   * receives a logged value, since that code could change the value before it is written.
   */
  constructor(
    readonly path: string,
    readonly redactor: Redactor,
    private readonly batched = false,
  ) {}

  /** The number that the events of a new connection carry. */
  nextConnection(): number {
    return ++this.connections;
  }

  /** Returns a function that removes the listener. */
  listen(listener: (event: Event) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** `at` is when the event happened, on the clock of `performance.now`. */
  add(body: WireEvent | RunEvent, origin?: Origin, at = performance.now()): void {
    const atMs = Math.round((at - this.start) * 10) / 10;
    this.waiting.push(Object.assign({ formatVersion: FORMAT_VERSION, atMs }, origin, body));
    // An event that has waited long is probably a huge reply. Writing it later would count as time of the next request.
    const isOverdue = atMs - (this.waiting[0]?.atMs ?? atMs) > BATCH_MS;
    if (!this.batched || this.waiting.length >= BATCH_EVENTS || isOverdue) this.catchUp();
    else
      this.batchTimer ??= setTimeout(() => {
        this.batchTimer = undefined;
        this.catchUp();
      }, BATCH_MS).unref();
  }

  /** Shows how far the run has got. That is not stored, so the file does not grow with the length of the run. */
  showProgress(phase: string, detail: string): void {
    this.catchUp();
    const atMs = Math.round(performance.now() - this.start);
    const event = {
      formatVersion: FORMAT_VERSION,
      atMs,
      type: "progress",
      phase,
      detail: this.redactor.text(detail),
    } as const;
    for (const listener of this.listeners) listener(event);
  }

  /** Passes the queued events to the file and the listeners, except during `holdDuring`. */
  catchUp(): void {
    if (this.holds === 0) for (const event of this.waiting.splice(0)) this.write(event);
  }

  /** Queues events while `work` runs, because it may discover a secret that those events contain. */
  async holdDuring<T>(work: () => Promise<T>): Promise<T> {
    this.catchUp();
    this.holds++;
    try {
      return await work();
    } finally {
      this.holds--;
      this.catchUp();
    }
  }

  private write(raw: Event): void {
    if (raw.type === "message" && raw.text !== undefined && !lostInParsing(raw.message, raw.text)) raw.text = undefined;
    let event = raw;
    let line = JSON.stringify(event);
    if (this.redactor.mayAppearIn(line)) {
      event = this.redact(event as unknown as Json) as unknown as Event;
      // The server's own characters may spell a secret in a way that the redactor does not know.
      if (
        event.type === "message" &&
        raw.type === "message" &&
        event.text !== undefined &&
        !isDeepStrictEqual(event.message, raw.message)
      )
        event.text = undefined;
      line = JSON.stringify(event);
    }
    this.unwritten += `${line}\n`;
    if (this.unwritten.length > FLUSH_CHARACTERS) this.flush();
    else this.flushTimer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
    for (const listener of this.listeners) listener(event);
  }

  flush(): void {
    clearTimeout(this.flushTimer);
    this.flushTimer = undefined;
    try {
      if (!this.failure) appendFileSync(this.path, this.unwritten);
    } catch (error) {
      this.failure = `cannot write ${this.path}: ${describeFileError(error)}`;
      this.onFailure?.(this.failure);
    }
    this.unwritten = "";
  }

  private redact(value: Json): Json {
    if (typeof value === "string") return this.redactor.text(value);
    if (Array.isArray(value)) return value.map((item) => this.redact(item));
    if (!isObject(value)) return value;
    const fields = partsOf(value).map(([key, part]) => {
      if (UNREDACTED_FIELDS.has(`${key}`)) return [key, part];
      if (key === "excerpt") return [key, this.redactor.mask(`${part}`)];
      // A finding's `message` is text, and a message on the wire is an object.
      if (EXPLANATION_FIELDS.has(`${key}`) && !(key === "message" && isObject(part)))
        return [key, this.redactor.value(part, this.redactor.named)];
      return [key, DATA_FIELDS.has(`${key}`) ? this.redactor.value(part) : this.redact(part)];
    });
    return Object.fromEntries(fields);
  }
}
