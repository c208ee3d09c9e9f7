import type { LoadSample } from "../core/load-events.js";
import type { ChildProcessGroup } from "../environment/child-process-group.js";
import { type ResourceUsage, usageOf } from "../environment/resource-usage.js";
import type { Meter, Work } from "./meter.js";

/** When there are twice this many readings, every other one is dropped, and they are taken half as often. */
const KEPT_READINGS = 1000;
/** About how many points of the plots fall in the measured time. */
const PLOTTED_SAMPLES = 60;
const SHORTEST_SAMPLE_MS = 500;

/** What the server held at one moment, and how much work it had done by then. */
export interface Reading extends ResourceUsage, Work {
  at: number;
  clients: number;
}

/** Follows a load over time. What it keeps does not grow with the length of the run. */
export class Monitor {
  readings: Reading[] = [];
  readonly samples: LoadSample[] = [];
  /** Absent if the server's processes cannot be seen. */
  latest?: Reading;
  nearDescriptorLimit = false;
  private readonly startedAt = performance.now();
  private readonly sampleMs: number;
  private lastSample = { at: this.startedAt, requests: 0, errors: 0 };
  private taken = 0;
  private keepEvery = 1;

  constructor(
    private readonly meter: Meter,
    readonly processes: ChildProcessGroup[],
    durationMs: number,
  ) {
    this.sampleMs = Math.max(SHORTEST_SAMPLE_MS, durationMs / PLOTTED_SAMPLES);
  }

  /** Call this a few times a second. */
  read(phase: LoadSample["phase"], clients: number): void {
    const at = performance.now();
    if (this.processes.length > 0) {
      const { nearDescriptorLimit, ...usage } = usageOf(this.processes);
      this.nearDescriptorLimit = nearDescriptorLimit;
      // A server that has just died holds nothing.
      if (usage.memory > 0) this.keep({ ...usage, ...this.meter.work, at, clients });
    }
    if (at - this.lastSample.at >= this.sampleMs) this.sample(phase, at);
  }

  since(at: number): Reading[] {
    return this.readings.filter((reading) => reading.at >= at);
  }

  private keep(reading: Reading): void {
    this.latest = reading;
    if (this.taken++ % this.keepEvery !== 0 || this.readings.push(reading) < 2 * KEPT_READINGS) return;
    this.readings = this.readings.filter((_, index) => index % 2 === 0);
    this.keepEvery *= 2;
  }

  private sample(phase: LoadSample["phase"], at: number): void {
    const { recent, work, failedRuns } = this.meter;
    const { lastSample: last, latest } = this;
    this.samples.push({
      atMs: Math.round(at - this.startedAt),
      phase,
      perSecond: Math.round((10_000 * (work.requests - last.requests)) / (at - last.at)) / 10,
      errors: failedRuns - last.errors,
      ...(recent.count > 0 && { medianMs: recent.percentile(50), p95Ms: recent.percentile(95) }),
      ...(latest && { memory: latest.memory, descriptors: latest.descriptors, processes: latest.processes }),
    });
    recent.reset();
    this.lastSample = { at, requests: work.requests, errors: failedRuns };
  }
}
