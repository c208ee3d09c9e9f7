// Imported by name, so that a test runner's fake timers, which replace the globals, cannot move a deadline.
import { performance } from "node:perf_hooks";
import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";

/** Node's timers fire at once when given more. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** A request sent in the last moment of a longer step must not be blamed for a wait that others used up. */
const FAIR_WAIT_MS = 250;

/** How long a piece of work may take, and the signal that interrupts it sooner. */
export class Deadline {
  private readonly start = performance.now();

  constructor(
    readonly limitMs: number,
    readonly signal: AbortSignal = new AbortController().signal,
  ) {}

  get elapsedMs(): number {
    return performance.now() - this.start;
  }

  get passed(): boolean {
    return this.elapsedMs >= this.limitMs;
  }

  /** How long to wait for the next thing. */
  get waitMs(): number {
    const left = Math.max(this.limitMs - this.elapsedMs, Math.min(this.limitMs, FAIR_WAIT_MS));
    return Math.min(Math.ceil(left), LONGEST_TIMER_MS);
  }

  /** Sleeps, but not past the deadline. An interruption throws its reason. */
  async pause(ms: number): Promise<void> {
    const wait = Math.max(0, Math.min(ms, this.limitMs - this.elapsedMs, LONGEST_TIMER_MS));
    await sleep(Math.ceil(wait), undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  /** What `work` gives, or `undefined` if the time is up first. An interruption throws its reason. */
  race<T>(work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const settle = (finish: () => void) => {
        clearTimeout(timer);
        this.signal.removeEventListener("abort", interrupt);
        finish();
      };
      const interrupt = () => settle(() => reject(this.signal.reason));
      // An answer may already lie in a pipe while we were busy, so the event loop gets one more turn to read it.
      const timer = setTimeout(() => setImmediate(() => settle(() => resolve(undefined))), this.waitMs);
      this.signal.addEventListener("abort", interrupt);
      work.then(
        (value) => settle(() => resolve(value)),
        (error: unknown) => settle(() => reject(error)),
      );
      if (this.signal.aborted) interrupt();
    });
  }
}
