import type { Turn } from "../../core/agent-events.js";
import type { Outcome } from "../../core/events.js";
import type { Severity, StepRequest } from "../../core/finding.js";
import type { Json } from "../../core/json.js";
import type { Report, ReportedTest } from "../../core/report-builder.js";

/** All that the viewer is given. Outside a `Payload`, no text holds a control character other than a newline. */
export interface Page extends Omit<Report, "tests"> {
  /** Its parts are empty if the log was cut off in its first line. */
  run: { line: string; startedAt: string; version: string; merged: boolean };
  tests: PageTest[];
  setup: SetupTrace[];
  latencies: Latency[];
}

export interface PageTest extends ReportedTest {
  trace?: Trace;
  /** The ids of the set-up traces of the connections that it used. */
  setup: string[];
}

/** What belongs to no test: the start-up and shutdown of a shared server, or the steps of set-up and teardown. */
export interface SetupTrace {
  id: string;
  title: string;
  /** For steps, the suite that they ran for. */
  suite?: string;
  /** A step did not pass, or the server broke a rule. */
  failed: boolean;
  trace: Trace;
}

export interface Trace {
  /** In the order of the log. Their times count from the trace's start. */
  entries: TraceItem[];
  conversations: PageConversation[];
  images: Picture[];
  /** The page had no room for any of it. */
  dropped?: boolean;
}

export interface PageConversation {
  model: string;
  run: number;
  turns: (PageTurn | OmittedEntries)[];
}

export type PageTurn = { kind: "turn"; said: Payload } & Omit<Turn, "value">;

/** A value from the wire, unchanged except that it may be cut short. */
export interface Payload {
  value: Json;
  cut?: boolean;
  /** The server's own characters, if parsing lost some, and where its main parts stand in them. */
  source?: { text: string; parts: Record<string, [start: number, end: number]> };
  /** Indexes into the trace's `images`. */
  images?: number[];
}

export interface Picture {
  mimeType: string;
  bytes: number;
  /** Base64. Absent if the page had no room for it. */
  data?: string;
}

/** A placeholder for the middle of a list that was too long. */
export interface OmittedEntries {
  kind: "gap";
  omitted: number;
}

/** A request and its outcome. A notification has only a request, and a stray reply only a reply. */
export interface Exchange {
  kind: "exchange";
  /** The direction of its first message. */
  direction: "sent" | "received";
  method?: string;
  /** The tool, prompt or resource. */
  subject?: string;
  request?: Payload;
  reply?: Payload;
  state: "told" | "waiting" | "answered" | "error" | "unanswered";
  /** What came in place of a reply. */
  instead?: string;
}

export type TimelineEntry =
  | Exchange
  | { kind: "step"; label: string; does: string; sent: string; status: Outcome; tries: number; output?: string }
  | { kind: "stderr"; text: string }
  /** `inCall` is set if the request belongs to the latest exchange that we began. */
  | {
      kind: "backend";
      name: string;
      line: string;
      outcome: string;
      request: Payload;
      unmatched?: string;
      inCall?: boolean;
    }
  /** `image` is an index into the trace's `images`. */
  | { kind: "view"; uri: string; text: string; image?: number; withheld?: boolean }
  | { kind: "finding"; severity: Severity; text: string; step?: string; request?: StepRequest }
  /** `opened` marks the end of a server's start-up. */
  | { kind: "note"; text: string; bad?: boolean; opened?: boolean };

export type Timed<T = TimelineEntry> = T & { atMs: number; durationMs?: number; connection?: number };

export type TraceItem = Timed | OmittedEntries;

export interface Latency {
  server: string;
  tool: string;
  calls: number;
  errors: number;
  unanswered: number;
  /** Of the calls that were answered, if any was. */
  times?: { fastest: number; median: number; p95: number; slowest: number };
}
