import { Failed, NoVerdict, Skipped } from "../core/errors.js";
import type { Cause, Outcome, TestInfo } from "../core/events.js";
import { type Finding, identityOf, type Severity, type StepContext } from "../core/finding.js";
import { messageOf } from "../core/text.js";
import { describeSystemError, isSystemError } from "../environment/file-error.js";
import type { EventLog } from "./event-log.js";

/** How findings count. */
export interface Policy {
  rules: Record<string, Severity | "off" | undefined>;
  /** Warnings fail. */
  strict: boolean;
}

/** One run of one test. It collects findings, and its outcome follows from them. */
export class Trial {
  /** The step that is running. */
  step?: StepContext;
  /** The findings that fail it. */
  readonly faults: Finding[] = [];
  ended = false;
  private readonly seen = new Set<string>();
  readonly causes: Cause[] = [];
  /** Why it was skipped. */
  skipped?: string;
  private startedAt = performance.now();
  private durationMs?: number;

  /** An `implicit` trial, such as the start-up of a shared server, shows in the log only if something goes wrong. */
  constructor(
    private readonly log: Pick<EventLog, "add">,
    readonly info: TestInfo,
    readonly policy: Policy,
    readonly implicit = false,
  ) {}

  get outcome(): Outcome {
    if (this.faults.length > 0) return "failed";
    if (this.causes.length > 0) return "errored";
    return this.skipped === undefined ? "passed" : "skipped";
  }

  /** What went wrong first, in a line. */
  get trouble(): string | undefined {
    const first = this.faults[0]?.message ?? this.causes[0]?.reason;
    return first && `"${this.info.name}" ${this.outcome}: ${first}`;
  }

  begin(): void {
    this.restartClock();
    this.log.add({ type: "test-start", ...this.info }, { test: this.info.id });
  }

  report(found: Finding, step = this.step): void {
    const severity = this.policy.rules[found.rule] ?? found.severity;
    if (severity === "off") return;
    const finding = { ...step?.(), reproduce: this.info.rerun, ...found, severity };
    const identity = identityOf(finding);
    if (this.seen.has(identity)) return;
    this.seen.add(identity);
    if (severity === "error" || (severity === "warning" && this.policy.strict)) this.faults.push(finding);
    this.log.add({ type: "finding", finding }, { test: this.info.id });
  }

  /** Takes in whatever stopped the test. The first cause stands, so a later one cannot hide it. */
  stoppedBy(error: unknown): void {
    if (error instanceof Failed) {
      // A crash or a timeout fails its test even where the user has turned its rule down.
      if (this.faults.length > 0) return;
      this.report({ rule: "expectation", severity: "error", subject: this.info.name, message: error.message });
    } else if (error instanceof Skipped) this.skipped ??= error.message;
    else {
      const cause = causeOf(error, this.step);
      if (!this.causes.some(({ reason }) => reason === cause.reason)) this.causes.push(cause);
    }
  }

  /** What came before, such as a set-up that all tests share, is not the test's time. */
  restartClock(): void {
    this.startedAt = performance.now();
  }

  /** What follows, such as the wait for late messages, is not the test's time. */
  stopClock(): void {
    this.durationMs ??= Math.round(performance.now() - this.startedAt);
  }

  end(): void {
    if (this.ended) return;
    this.ended = true;
    this.stopClock();
    const { info, outcome: status } = this;
    if (this.implicit && (status === "passed" || status === "skipped")) return;
    const [first = { reason: status === "skipped" ? this.skipped : undefined }, ...later] = this.causes;
    const why = status === "passed" ? undefined : { ...first, later: later.length > 0 ? later : undefined };
    const durationMs = this.implicit ? 0 : (this.durationMs ?? 0);
    this.log.add({ type: "test-end", ...info, status, durationMs, ...why }, { test: info.id });
  }
}

/** Why an error leaves a test without a verdict. */
export function causeOf(error: unknown, step?: StepContext): Cause {
  if (error instanceof NoVerdict) return { reason: error.message, location: step?.().location, ...error.detail };
  if (isSystemError(error)) return { reason: describeSystemError(error) };
  const evidence = error instanceof Error ? error.stack : undefined;
  return {
    reason: `wiretrial itself failed: ${messageOf(error)}`,
    evidence,
    fix: "Please report this, with the run's event log.",
  };
}
