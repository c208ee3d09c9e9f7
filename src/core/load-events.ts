/** How one tool, or one method other than `tools/call`, fared under load. */
export interface LoadFigures {
  name: string;
  requests: number;
  /** The requests that failed their test. An error that the test expects is none. */
  errors: number;
  medianMs: number;
  p95Ms: number;
  p99Ms: number;
  maxMs: number;
  /** The latency at each percentile, for a plot. */
  percentiles: [percentile: number, ms: number][];
}

/** One interval of a load run. The last three fields are about the server's processes, and need a server that we started. */
export interface LoadSample {
  /** When the interval ended, counted from the start of the warm-up. */
  atMs: number;
  phase: "warm-up" | "measuring" | "leak check";
  perSecond: number;
  errors: number;
  medianMs?: number;
  p95Ms?: number;
  memory?: number;
  descriptors?: number;
  processes?: number;
}

/** One process of `wiretrial load`. A merged report has several. */
export interface LoadRun {
  /** When the measured time began. */
  startedAt: string;
  durationMs: number;
  clients: number;
  rate?: number;
  replicas?: number;
  /** The replies that came within the measured time. */
  replies: number;
  /** Over HTTP, how the sessions of the measured time ended. */
  sessions?: { closed: number; abandoned: number };
  /** What the leak check concluded, and what limits the figures, in sentences. */
  notes: string[];
  samples: LoadSample[];
}

export interface LoadResult {
  requests: number;
  perSecond: number;
  errors: number;
  /** The slowest first. */
  tools: LoadFigures[];
  methods: LoadFigures[];
  runs: LoadRun[];
}

/** Latencies in microseconds, in HdrHistogram's compressed Base64. Unlike percentiles, histograms can be added up. */
export interface StoredHistogram {
  kind: "tool" | "method";
  name: string;
  errors: number;
  histogram: string;
}

export type LoadEvent = { type: "load"; load: LoadResult; histograms: StoredHistogram[] };
