import { freemem, totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "../core/duration.js";
import type { LoadSample } from "../core/load-events.js";
import { count, formatBytes, grouped } from "../core/text.js";
import type { RunContext } from "../runner/scope.js";
import type { Driver } from "./driver.js";
import type { Meter } from "./meter.js";
import type { Monitor } from "./monitor.js";

const READ_MS = 200;
/** The load stops before a leak can take the machine down. */
const MAX_MEMORY_GROWTH = 4e9;
const MAX_NEW_PROCESSES = 500;

/** Why a load ended before its time. */
export interface Stop {
  by: "interruption" | "crash" | "limit";
  reason: string;
}

/** Lets a load run, shows its progress, and says when it must stop. */
export class Supervisor {
  stop?: Stop;
  private lastSecond: { at: number; requests: number; perSecond?: number } = { at: performance.now(), requests: 0 };
  private readonly maxMemoryGrowth = Math.min(MAX_MEMORY_GROWTH, spareMemory() / 2);

  constructor(
    private readonly run: RunContext,
    private readonly driver: Driver,
    private readonly meter: Meter,
    private readonly monitor: Monitor,
  ) {}

  /** Waits for `ms`, or until `isDone`. Returns why the load must stop, if it must. */
  async runFor(phase: LoadSample["phase"], title: string, ms: number, isDone = () => false): Promise<Stop | undefined> {
    const endsAt = performance.now() + ms;
    while (!this.stop && performance.now() < endsAt && !isDone()) {
      this.run.log.showProgress(
        title,
        `${formatDuration(performance.now() - this.driver.startedAt)}: ${this.describe()}`,
      );
      await sleep(Math.min(READ_MS, endsAt - performance.now()), undefined, { signal: this.run.signal }).catch(
        () => {},
      );
      this.monitor.read(phase, this.driver.clients);
      this.updateRate();
      this.stop ??= this.run.signal.aborted
        ? { by: "interruption", reason: "the run was interrupted" }
        : this.limitReached();
    }
    return this.stop;
  }

  /** The load at this moment. */
  describe(): string {
    const { meter, driver } = this;
    const { latest, samples } = this.monitor;
    const [{ perSecond }, p95Ms] = [this.lastSecond, samples.at(-1)?.p95Ms];
    return [
      count(driver.clients, "client"),
      count(meter.work.requests, "request"),
      perSecond !== undefined && `${grouped(Math.round(perSecond))} a second`,
      p95Ms !== undefined && `p95 ${formatDuration(p95Ms)}`,
      count(meter.failedRuns, "failure"),
      latest && formatBytes(latest.memory),
    ]
      .filter(Boolean)
      .join(", ");
  }

  private updateRate(): void {
    const [at, { requests }, last] = [performance.now(), this.meter.work, this.lastSecond];
    if (at - last.at >= 1000)
      this.lastSecond = { at, requests, perSecond: (1000 * (requests - last.requests)) / (at - last.at) };
  }

  private limitReached(): Stop | undefined {
    const {
      latest,
      readings: [first],
      nearDescriptorLimit,
    } = this.monitor;
    if (!first || !latest) return undefined;
    const reason =
      (latest.memory - first.memory > this.maxMemoryGrowth &&
        `the server's memory reached ${formatBytes(latest.memory)}`) ||
      (latest.processes - first.processes > MAX_NEW_PROCESSES + 2 * latest.clients &&
        `the server had ${latest.processes} processes`) ||
      (nearDescriptorLimit &&
        latest.descriptors > 4 * latest.clients &&
        "the server came near its limit of open files");
    return reason ? { by: "limit", reason: `the load was stopped early, since ${reason}` } : undefined;
  }
}

/** macOS keeps its memory full of caches that it would give up, and does not count them as free. */
function spareMemory(): number {
  return process.platform === "darwin" ? totalmem() / 2 : freemem();
}
