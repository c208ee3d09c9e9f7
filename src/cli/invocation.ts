import type { Redactor } from "../core/redactor.js";

/** How we were called. */
export interface Invocation {
  argv: string[];
  /** The words after `--`. */
  command?: string[];
  cwd: string;
  redactor: Redactor;
}

/** The flags of every command that tests a server. */
export interface SharedFlags {
  url?: string;
  from?: string;
  config?: string;
  env?: string[];
  header?: string[];
  workspace?: string;
  keep?: boolean;
  protocol?: string[];
  timeout?: string;
  strict?: boolean;
  rule?: string[];
  out?: string;
  reporter?: string[];
  verbose?: number;
}

export interface RunFlags extends SharedFlags {
  grep?: string;
  tag?: string[];
  workers?: number;
  bail?: boolean;
  update?: boolean;
  live?: boolean;
  coverage?: boolean;
  minCoverage?: number;
  minScore?: number;
  shard?: { index: number; count: number };
  lastFailed?: boolean;
  watch?: boolean;
  /** Set on the processes that --watch starts. */
  watched?: boolean;
}

export interface ReportFlags extends Pick<SharedFlags, "config" | "out" | "reporter" | "verbose"> {
  open?: boolean;
}

export interface CheckFlags extends SharedFlags {
  host?: string[];
}

export interface ConformanceFlags extends SharedFlags {
  scenario?: string[];
  allScenarios?: boolean;
  node?: string;
}

export interface DiffFlags extends SharedFlags {
  failOn?: "breaking" | "behavioral" | "any";
}

export interface InspectFlags extends Pick<SharedFlags, "config" | "out"> {
  verbose?: boolean;
  logs?: boolean;
}

export interface CleanFlags extends Pick<SharedFlags, "config" | "out"> {
  dryRun?: boolean;
  olderThan?: string;
}

export interface FuzzFlags extends SharedFlags {
  tools?: string[];
  allTools?: boolean;
  seed?: number;
  cases?: number;
  save?: string;
}
