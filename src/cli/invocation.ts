import type { Readable, Writable } from "node:stream";
import type { EnvVars } from "../config/variables.js";
import type { Limits } from "../core/limits.js";
import type { Redactor } from "../core/redactor.js";

/** A stream that a command prints to. */
export type OutputStream = Pick<NodeJS.WriteStream, "isTTY" | "columns"> & {
  isShared?: boolean;
  write(text: string): unknown;
};

/** Everything that a command needs from its process. Commands with different contexts can run at once. */
export interface ProcessContext {
  cwd: string;
  env: EnvVars;
  stdout: OutputStream;
  stderr: OutputStream;
  /** stdin and stdout as streams of bytes. Opening stdin takes time, so only the commands that read it call this. */
  streams(): { input: Readable & { isTTY?: boolean }; output: Writable };
  /** The config can change these. */
  limits: Limits;
  /**
   * Called when a run begins. Returns the signal that interrupts the run, whose reason is a `TestSkipped`. A host sends its server
   * several signals in quick succession, so with `byHost` a second one does not cut the clean-up short.
   */
  interruption(byHost?: boolean): AbortSignal;
  /** Called with the project's environment before suites are read, since those in code read `process.env` themselves. */
  exportEnv?(env: EnvVars): void;
}

/** How we were called. */
export interface Invocation extends ProcessContext {
  argv: string[];
  /** The words after `--`. */
  command?: string[];
  redactor: Redactor;
}

/** The flags of every command that tests a server. */
export interface SharedFlags {
  url?: string;
  from?: string;
  package?: string;
  userConfig?: string[];
  config?: string;
  env?: string[];
  header?: string[];
  as?: string;
  workspace?: string;
  keep?: boolean;
  protocol?: string[];
  timeout?: string;
  strict?: boolean;
  rule?: string[];
  host?: string[];
  out?: string;
  reporter?: string[];
  verbose?: number;
}

export interface RunFlags extends SharedFlags {
  grep?: string;
  tag?: string[];
  workers?: number;
  bail?: boolean;
  repeat?: number;
  replicas?: number;
  update?: boolean;
  live?: boolean;
  liveBackends?: boolean;
  coverage?: boolean;
  minCoverage?: number;
  minScore?: number;
  shard?: { index: number; count: number };
  lastFailed?: boolean;
  watch?: boolean;
  /** Set on the processes that --watch starts. */
  watched?: boolean;
}

export interface LoadFlags extends RunFlags {
  clients?: number;
  rate?: number;
  /** In milliseconds, as is the next. */
  duration?: number;
  maxP95?: number;
}

export interface HostsFlags extends SharedFlags {
  calls?: string[];
}

export interface ReportFlags extends Pick<SharedFlags, "config" | "out" | "reporter" | "verbose"> {
  open?: boolean;
  coverage?: boolean;
  minCoverage?: number;
}

export interface ConformanceFlags extends SharedFlags {
  scenario?: string[];
  allScenarios?: boolean;
  node?: string;
}

export interface DiffFlags extends SharedFlags {
  failOn?: "breaking" | "behavioral" | "any";
}

export interface InspectFlags extends Pick<SharedFlags, "config" | "out" | "verbose"> {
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
  /** In milliseconds. */
  maxTime?: number;
  /** False under --no-suites. */
  suites?: boolean;
  save?: string;
}

export interface CallFlags extends SharedFlags {
  resource?: string;
  prompt?: string;
  json?: boolean;
  unlisted?: boolean;
  save?: string;
}

export interface RecordFlags extends SharedFlags {
  listen?: number;
  save?: string;
}
