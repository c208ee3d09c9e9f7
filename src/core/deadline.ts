// Imported by name, so that a test runner's fake timers, which replace the globals, cannot move a deadline.
import { performance } from "node:perf_hooks";
import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";

/** Node's timers fire at once when given a longer delay. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** The shortest wait, so that a request sent just before a step's deadline is not blamed for time that other requests used. */
const MIN_WAIT_MS = 250;

/** How long a piece of work may take, and the signal that interrupts it sooner. */
export class Deadline {
  private start = performance.now();
  /** When the clock was stopped, while it is. */
  private stoppedAt?: number;
  private wasStopped = false;

  constructor(
    readonly limitMs: number,
    readonly signal: AbortSignal = new AbortController().signal,
  ) {}

  get elapsedMs(): number {
    return (this.stoppedAt ?? performance.now()) - this.start;
  }

  get passed(): boolean {
    return this.elapsedMs >= this.limitMs;
  }

  /** How long the next wait may take: the time that is left, but usually at least `MIN_WAIT_MS`. */
  get waitMs(): number {
    const left = Math.max(this.limitMs - this.elapsedMs, Math.min(this.limitMs, MIN_WAIT_MS));
    return Math.min(Math.ceil(left), LONGEST_TIMER_MS);
  }

  /** Stops the clock while we wait for something that is not the server's doing, such as a person's answer. */
  async excluding<T>(work: Promise<T>): Promise<T> {
    this.stoppedAt ??= performance.now();
    this.wasStopped = true;
    try {
      return await work;
    } finally {
      this.start = performance.now() - this.elapsedMs;
      this.stoppedAt = undefined;
    }
  }

  /** Sleeps, but not past the deadline. Throws the abort reason if interrupted. */
  async pause(ms: number): Promise<void> {
    const wait = Math.max(0, Math.min(ms, this.limitMs - this.elapsedMs, LONGEST_TIMER_MS));
    await sleep(Math.ceil(wait), undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  /** Returns the result of `work`, or `undefined` if the time is up first. Throws the abort reason if interrupted. */
  race<T>(work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const settle = (finish: () => void) => {
        clearTimeout(timer);
        this.signal.removeEventListener("abort", interrupt);
        finish();
      };
      const interrupt = () => settle(() => reject(this.signal.reason));
      const expire = () => {
        if (this.wasStopped && !this.passed) timer = setTimeout(expire, this.waitMs);
        // A reply may have arrived in a pipe while we were busy, so the event loop gets one more turn to read it.
        else setImmediate(() => settle(() => resolve(undefined)));
      };
      let timer = setTimeout(expire, this.waitMs);
      this.signal.addEventListener("abort", interrupt);
      work.then(
        (value) => settle(() => resolve(value)),
        (error: unknown) => settle(() => reject(error)),
      );
      if (this.signal.aborted) interrupt();
    });
  }
}
