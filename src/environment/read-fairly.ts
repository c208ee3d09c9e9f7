import type { Readable } from "node:stream";

const LONGEST_TURN_MS = 50;

/** Reads text, and lets timers in between. Node would hand over megabytes of a flood at once, while a timeout waits. */
export function readFairly(stream: Readable, take: (chunk: string) => void): void {
  let busyMs = 0;
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    const start = performance.now();
    take(chunk);
    busyMs += performance.now() - start;
    if (busyMs < LONGEST_TURN_MS || stream.isPaused()) return;
    busyMs = 0;
    stream.pause();
    setImmediate(() => stream.resume());
  });
}
