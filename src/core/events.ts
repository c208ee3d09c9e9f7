import type { AgentEvent } from "./agent-events.js";
import type { CoverageEvent } from "./coverage.js";
import type { Location, LoggedFinding } from "./finding.js";
import type { FuzzEvent } from "./fuzz-events.js";
import type { InitEvent } from "./init-events.js";
import type { Json, JsonObject } from "./json.js";
import type { LoadEvent } from "./load-events.js";
import type { Mutants } from "./mutation.js";
import type { DefinitionCost, TokenChange } from "./token-costs.js";

export const FORMAT_VERSION = 1;

export type Outcome = "passed" | "failed" | "errored" | "skipped";
export type TransportName = "stdio" | "http" | "sse" | "memory";
export type RequestId = string | number;

/** What happens on one connection. The watched rules read nothing else. */
export type WireEvent =
  | { type: "connect"; transport: TransportName }
  /** Servers with the same `settingsKey` got the same settings from their suites, so they should be the same program. */
  | {
      type: "open";
      revision: string;
      transport: TransportName;
      startMs: number;
      serverInfo: JsonObject;
      settingsKey?: string;
    }
  | {
      type: "message";
      direction: "sent" | "received";
      message: JsonObject;
      /** The message as it came. The log keeps it only if parsing lost something, such as digits or a repeated key. */
      text?: string;
      batched?: boolean;
      glued?: boolean;
      invalidUtf8?: boolean;
      /** For a notification over Streamable HTTP, the request in whose response stream it came. */
      streamOf?: RequestId;
      /** For a response, its HTTP status if that was not a success. */
      status?: number;
      /** It answers a `notify` or `raw` step, and is that step's result. */
      provoked?: boolean;
    }
  /** Text that is not a JSON-RPC message. `glued` means that it shared its line with a message. */
  | { type: "noise"; direction: "sent" | "received"; text: string; glued?: boolean }
  | { type: "http"; method: string; url: string; status: number; contentType: string }
  /** HTTP carried a message in a way that real clients do not accept. */
  | { type: "misdelivery"; method: string; how: string }
  | { type: "refused"; id: RequestId; status: number; body: string }
  /** We cancelled a request by closing its HTTP stream, which needs no message. */
  | { type: "cancelled"; id: RequestId }
  /** `unread` describes what arrived instead, such as a message without its final newline. With `sharesId`, another caller's request had the same id. */
  | { type: "unanswered"; id: RequestId; cause: UnansweredCause; waitedMs: number; unread?: string; sharesId?: boolean }
  /** The server exceeded one of our limits. `reason` says which. */
  | { type: "overflow"; reason: string; fix: string }
  | { type: "stderr"; text: string }
  | { type: "spawn"; command: string; pid: number }
  | { type: "stop"; by: StopMeans }
  /** `after` is our last attempt to stop the server. If it is absent, the server exited on its own. */
  | { type: "exit"; code: number | null; signal: string | null; after?: StopMeans }
  | { type: "leak"; pid: number; command: string }
  | {
      type: "backend";
      name: string;
      request: BackendRequest;
      /** 0 if there was no reply. */
      status: number;
      failure?: BackendFailure;
      /** Set if the reply is not a stub's. */
      from?: "recording" | "real API";
      unmatched?: Unmatched;
      /** The one request of ours that the server was working on. */
      during?: { connection: number; id: RequestId };
    };

/** The connection is closed, or is left without a reply. */
export type BackendFailure = "drop" | "hang";

/** Why a backend has no answer to a request. */
export interface Unmatched {
  /** Absent if the backend's stubs do not match. */
  kind?: "unnamed-origin" | "unrecorded" | "too-large";
  nearest: string[];
  location?: Location;
}

/** What the server sent to one of our stub APIs. */
export interface BackendRequest {
  method: string;
  path: string;
  query: JsonObject;
  headers: JsonObject;
  json?: Json;
  text: string;
}

/** Why a test has no verdict, or was skipped. */
export interface Cause {
  reason?: string;
  fix?: string;
  evidence?: string;
  location?: Location;
}

export type UnansweredCause = "timeout" | "stream-ended" | "unwritable" | "task-unfinished";
export type StopMeans = "stdin" | "SIGINT" | "SIGTERM" | "SIGKILL";

/** The name of the test that gets the faults of a shared server's start-up and shutdown. */
export const SERVER_TEST_NAME = "start-up and shutdown";

export interface TestInfo {
  id: string;
  name: string;
  /** The test's position in the run's plan. Reports are sorted by it. */
  order: number;
  file?: string;
  line?: number;
  revision?: string;
  rerun?: string;
  /** The known bug for which the test is expected to fail. */
  fails?: string;
  /** Under `--repeat`, the id that the test has without it. */
  repeatOf?: string;
}

export interface TestResult extends TestInfo, Cause {
  status: Outcome;
  durationMs: number;
  /** Problems that came after the first cause, such as a failed teardown. */
  later?: Cause[];
}

/** What `check` learnt of a server. */
export interface ServerFacts {
  name: string;
  version: string;
  /** All revisions that the server was seen to support. */
  revisions: string[];
  transport: TransportName;
  startMs: number;
  tools: number;
  resources: number;
  templates: number;
  prompts: number;
  /** How many tokens the server's definitions cost a model. */
  tokens: number;
  /** The definitions that cost most. A stored log may lack them. */
  costliest?: DefinitionCost[];
}

export interface HostReason {
  effect: "degraded" | "unknown" | "incompatible";
  message: string;
  /** Set for a broken host limit: its rule, the items that break it, and the report that documents the limit. */
  rule?: string;
  subjects?: string[];
  source?: string;
  date?: string;
}

export interface HostVerdict {
  host: string;
  /** `unknown` means that the host uses a part of the server that could not be judged. */
  verdict: "compatible" | "degraded" | "unknown" | "incompatible";
  reasons: HostReason[];
  /** The version of the real program that `hosts` ran, or that a profile was measured on. */
  version?: string;
  /** For a directory, the criteria that only a person can judge. The verdict says nothing about these. */
  manual?: string[];
}

/** One part of a split run, with the facts about the whole run that a merge needs. */
export interface Shard {
  /** Counts from 1. */
  index: number;
  count: number;
  /** A digest of the config and of all the run's suites, including those of other shards. */
  suites: string;
  /** The flags that select and judge tests. */
  flags: string;
  /** No shard can judge coverage alone, so the merge does. */
  minCoverage?: number;
}

export interface RunStart {
  command: string;
  argv: string[];
  startedAt: string;
  version: string;
  planned: number;
  shard?: Shard;
  /** The run is put together from the logs of its shards. */
  merged?: boolean;
}

interface StepResult {
  /** Its label, such as `step 2`. */
  step: string;
  kind: string;
  sent: string;
  status: Outcome;
  durationMs: number;
  tries: number;
  /** The end of what a command printed. */
  output?: string;
  /** For a set-up or teardown step, the suite that it ran for. */
  suite?: string;
}

export type RunEvent =
  | AgentEvent
  | CoverageEvent
  | ({ type: "mutation" } & Mutants)
  | FuzzEvent
  | InitEvent
  | LoadEvent
  | { type: "server"; server: ServerFacts }
  | { type: "token-change"; change: TokenChange }
  | ({ type: "host" } & HostVerdict)
  | ({ type: "run-start" } & RunStart)
  | { type: "run-end"; interrupted: boolean }
  | ({ type: "test-start" } & TestInfo)
  | ({ type: "test-end" } & TestResult)
  | ({ type: "step" } & StepResult)
  /** The last reply of a tool looked like a success, but `failsWhen` marks it as an error. */
  | { type: "marked-error"; tool: string }
  /** What an MCP Apps view showed. `screenshot` is a PNG in Base64, which is `withheld` if it might show a secret. */
  | { type: "view"; uri: string; text: string; screenshot?: string; withheld?: boolean }
  | { type: "finding"; finding: LoggedFinding }
  /** What one workspace recorded. Nothing is `saved` unless its tests passed. */
  | { type: "backends-recorded"; file: string; requests: number; saved: boolean }
  | { type: "kept"; folder: string; tests: string[] }
  | { type: "snapshot"; file: string; name: string; value: Json };

/** The test and connection that an event belongs to. Start-up and shutdown of a shared server belong to no test. */
export interface Origin {
  test?: string;
  connection?: number;
}

/** One line of the log. `atMs` counts from the start of the run. */
export type Event = (WireEvent | RunEvent) & Origin & { formatVersion: number; atMs: number };
