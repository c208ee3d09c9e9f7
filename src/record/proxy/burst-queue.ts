/** Messages that follow each other sooner than this are a burst. */
const BURST_GAP_MS = 1;
const LONGEST_DELAY_MS = 20;

/**
 * Does work at once, except during a burst, when it does it in batches and in order. Watching many messages together costs far less
 * than watching each between two others, and outside a burst every message still gets its true time.
 */
export class BurstQueue {
  private readonly waiting: (() => void)[] = [];
  private lastAt = 0;
  private timer?: NodeJS.Timeout;

  add(work: () => void): void {
    this.waiting.push(work);
    const now = performance.now();
    if (now - this.lastAt >= BURST_GAP_MS) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), LONGEST_DELAY_MS);
    this.lastAt = performance.now();
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const work of this.waiting.splice(0)) work();
  }
}
