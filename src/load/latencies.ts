import { build, decodeFromCompressedBase64, encodeIntoCompressedBase64, type Histogram } from "hdr-histogram-js";
import type { LoadEvent, LoadFigures, LoadRun, StoredHistogram } from "../core/load-events.js";

const PLOTTED_PERCENTILES = [0, 10, 25, 50, 75, 90, 95, 98, 99, 99.5, 99.9];

/** How long requests took, to three digits. Its size does not depend on their number. */
export class Latencies {
  constructor(private readonly microseconds: Histogram = build({ numberOfSignificantValueDigits: 3 })) {}

  static decode = (text: string) => new Latencies(decodeFromCompressedBase64(text));

  get count(): number {
    return this.microseconds.totalCount;
  }

  record(ms: number): void {
    this.microseconds.recordValue(Math.max(1, Math.round(ms * 1000)));
  }

  add(other: Latencies): void {
    this.microseconds.add(other.microseconds);
  }

  reset(): void {
    this.microseconds.reset();
  }

  /** In milliseconds. */
  percentile(percent: number): number {
    return Number((this.microseconds.getValueAtPercentile(percent) / 1000).toPrecision(3));
  }

  encode(): string {
    return encodeIntoCompressedBase64(this.microseconds);
  }
}

interface Row extends Omit<StoredHistogram, "histogram"> {
  latencies: Latencies;
}

/** The latencies and errors of each tool and method. */
export class LatencyTable {
  private readonly rows = new Map<string, Row>();

  row(kind: Row["kind"], name: string): Row {
    const key = `${kind} ${name}`;
    const row = this.rows.get(key) ?? { kind, name, errors: 0, latencies: new Latencies() };
    this.rows.set(key, row);
    return row;
  }

  add({ kind, name, errors, histogram }: StoredHistogram): void {
    const row = this.row(kind, name);
    row.errors += errors;
    row.latencies.add(Latencies.decode(histogram));
  }

  /** The result of the runs that filled this table. */
  toEvent(runs: LoadRun[]): LoadEvent {
    const rows = [...this.rows.values()].filter(({ latencies }) => latencies.count > 0);
    const figures = (wanted: Row["kind"]) =>
      rows.flatMap((row) => (row.kind === wanted ? figuresOf(row) : [])).sort((a, b) => b.p95Ms - a.p95Ms);
    const replies = sum(runs.map((run) => run.replies));
    const load = {
      requests: sum(rows.map(({ latencies }) => latencies.count)),
      perSecond: Math.round((10_000 * replies) / Math.max(1, measuredMs(runs))) / 10,
      errors: sum(rows.map(({ errors }) => errors)),
      tools: figures("tool"),
      methods: figures("method"),
      runs,
    };
    return {
      type: "load",
      load,
      histograms: rows.map(({ latencies, ...row }) => ({ ...row, histogram: latencies.encode() })),
    };
  }
}

/** Adds up the results of several processes, as on the machines of a CI matrix. */
export function mergeLoads(events: LoadEvent[]): LoadEvent {
  const table = new LatencyTable();
  for (const stored of events.flatMap(({ histograms }) => histograms)) table.add(stored);
  return table.toEvent(events.flatMap(({ load }) => load.runs));
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

function figuresOf({ name, errors, latencies }: Row): LoadFigures {
  const at = (percent: number) => latencies.percentile(percent);
  const percentiles = PLOTTED_PERCENTILES.map((percent): [number, number] => [percent, at(percent)]);
  return {
    name,
    requests: latencies.count,
    errors,
    medianMs: at(50),
    p95Ms: at(95),
    p99Ms: at(99),
    maxMs: at(100),
    percentiles,
  };
}

/** For how long at least one of the runs was measuring. So the rates of runs add up only as far as they overlap. */
function measuredMs(runs: LoadRun[]): number {
  const spans = runs
    .map(({ startedAt, durationMs }) => ({ start: Date.parse(startedAt), durationMs }))
    .sort((a, b) => a.start - b.start);
  let [total, coveredUntil] = [0, Number.NEGATIVE_INFINITY];
  for (const { start, durationMs } of spans) {
    total += Math.max(0, start + durationMs - Math.max(start, coveredUntil));
    coveredUntil = Math.max(coveredUntil, start + durationMs);
  }
  return total;
}
