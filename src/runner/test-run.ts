import { createHash } from "node:crypto";
import { commandLine } from "../core/command-line.js";
import { NoVerdict, TestFailed, TestSkipped } from "../core/errors.js";
import type { Cause, Outcome, TestInfo } from "../core/events.js";
import type { Finding, Location, Severity, StepContext } from "../core/finding.js";
import { identityOf, toLogged } from "../core/finding.js";
import type { FindingSink, Owner, OwningTest } from "../core/request-owner.js";
import { messageOf } from "../core/text.js";
import { describeSystemError, isSystemError } from "../environment/file-error.js";
import type { EventLog } from "./event-log.js";

/** The user's settings for the severity of findings. */
export interface Policy {
  rules: Record<string, Severity | "off" | undefined>;
  /** Warnings fail the test. */
  strict: boolean;
}

/** All that is needed to begin a test. */
export interface TestSpec {
  info: Omit<TestInfo, "rerun"> & { rerun?: string[] };
  /** The name with those of its enclosing groups, if it has any. */
  fullName?: string;
  policy: Policy;
  /** When the test appears in the log; by default, always. The start-up of a shared server appears only if it fails. */
  logged?: "on-failure" | "never";
  /** This test is one attempt of `partOf`, and its events are logged under that test. */
  partOf?: TestRun;
  /** Where the test's `fails` is written. */
  failsAt?: Location;
  sink?: FindingSink;
  /** Defaults to the run's signal. */
  signal?: AbortSignal;
}

/** An id that is the same in every run. */
export function testId(...parts: (string | undefined)[]): string {
  return createHash("sha256").update(parts.join("\0")).digest().toString("hex", 0, 8);
}

/** The tests of a suite share their rerun command, so a large report holds its text once. */
const rerunLines = new WeakMap<string[], string>();

function rerunLine(words: string[]): string {
  const line = rerunLines.get(words) ?? commandLine(words);
  rerunLines.set(words, line);
  return line;
}

/** One run of one test. It collects findings, and its outcome follows from them. */
export class TestRun implements OwningTest {
  readonly info: TestInfo;
  /** For requests that belong to the test and to none of its steps. */
  readonly owner: Owner;
  /** The findings that fail the test, or would without its `fails`. */
  readonly faults: Finding[] = [];
  readonly causes: Cause[] = [];
  /** Why it was skipped. */
  skipped?: string;
  ended = false;
  private readonly byIdentity = new Map<string, Finding>();
  private passedUnexpectedly = false;
  private startedAt = performance.now();
  private durationMs?: number;

  constructor(
    private readonly log: Pick<EventLog, "add">,
    readonly spec: TestSpec,
    signal: AbortSignal,
    private readonly explain = (fault: Finding) => fault,
  ) {
    this.info = { ...spec.info, rerun: spec.info.rerun && rerunLine(spec.info.rerun) };
    this.owner = { test: this, signal: spec.signal ?? signal };
  }

  get logId(): string | undefined {
    const { logged, partOf } = this.spec;
    if (this.ended) return undefined;
    return partOf?.logId ?? (logged ? undefined : this.info.id);
  }

  get fullName(): string {
    return this.spec.partOf?.fullName ?? this.spec.fullName ?? this.info.name;
  }

  /** Its faults, warnings and notes. */
  get findings(): Finding[] {
    return [...this.byIdentity.values()];
  }

  get outcome(): Outcome {
    if (this.firstUnexcused) return "failed";
    if (this.causes.length > 0) return "errored";
    return this.skipped === undefined ? "passed" : "skipped";
  }

  private get firstUnexcused(): Finding | undefined {
    return this.faults.find((fault) => !this.isKnownBug(fault));
  }

  private isKnownBug(fault: Finding): boolean {
    return this.info.fails !== undefined && !fault.inconclusive && !this.passedUnexpectedly;
  }

  /** One line that describes the first failure or error, if there is one. */
  get failureSummary(): string | undefined {
    const first = this.firstUnexcused?.message ?? this.causes[0]?.reason;
    return first && `"${this.info.name}" ${this.outcome}: ${first}`;
  }

  /** Passes a finding to the test's sink. Without a sink, records it. */
  report(finding: Finding): void {
    if (this.spec.sink) this.spec.sink(finding, (each) => this.record(each));
    else this.record(finding);
  }

  /** Applies the severity that the user set for the finding's rule, then counts and logs the finding. */
  record(found: Finding): void {
    const { policy, info, logged } = this.spec;
    const severity = policy.rules[found.rule] ?? found.severity;
    if (severity === "off") return;
    const finding = {
      ...(severity === "error" ? this.explain(found) : found),
      rerun: found.rerun ?? info.rerun,
      severity,
    };
    const identity = identityOf(finding);
    if (this.byIdentity.has(identity)) return;
    this.byIdentity.set(identity, finding);
    const isFault = severity === "error" || (severity === "warning" && policy.strict);
    if (isFault) this.faults.push(finding);
    const shown = isFault && this.isKnownBug(finding) ? { ...finding, severity: "note" as const } : finding;
    if (logged !== "never") this.log.add({ type: "finding", finding: toLogged(shown) }, { test: info.id });
  }

  /** Records the error that stopped the test. The first cause is kept, so a later one cannot hide it. */
  stoppedBy(error: unknown, step?: StepContext): void {
    if (error instanceof TestFailed) {
      for (const finding of error.findings) this.report(finding);
      // A crash or a timeout fails its test even if the user has lowered its rule's severity.
      if (this.faults.length === 0 && error.findings.length === 0)
        this.record({
          ...step?.(),
          rule: "expectation",
          severity: "error",
          subject: this.info.name,
          message: error.message,
        });
    } else if (error instanceof TestSkipped) this.skipped ??= error.message;
    else this.addCause(causeOf(error, step));
  }

  /** Leaves the test without a verdict, unless it has failed. */
  addCause(cause: Cause): void {
    if (!this.causes.some(({ reason }) => reason === cause.reason)) this.causes.push(cause);
  }

  /** Leaves earlier work, such as a shared set-up, out of the test's duration. */
  restartClock(): void {
    this.startedAt = performance.now();
  }

  /** Leaves later work, such as the wait for late messages, out of the test's duration. */
  stopClock(): void {
    this.durationMs ??= Math.round(performance.now() - this.startedAt);
  }

  /** Logs the verdict. A fault that appears later goes to the host of the test's scope. */
  end(): void {
    if (this.ended) return;
    this.requireKnownFailure();
    this.ended = true;
    this.stopClock();
    const { info, outcome: status } = this;
    const { logged } = this.spec;
    if (logged === "never" || (logged && !this.failureSummary)) return;
    const [first = { reason: status === "skipped" ? this.skipped : undefined }, ...later] = this.causes;
    const why = status === "passed" ? undefined : { ...first, later: later.length > 0 ? later : undefined };
    const durationMs = logged ? 0 : (this.durationMs ?? 0);
    this.log.add({ type: "test-end", ...info, status, durationMs, ...why }, { test: info.id });
  }

  private requireKnownFailure(): void {
    const { fails, name } = this.info;
    if (fails === undefined || this.outcome !== "passed" || this.faults.length > 0) return;
    this.passedUnexpectedly = true;
    this.record({
      rule: "expectation",
      severity: "error",
      subject: name,
      message: `the test passes, but it is marked as failing: ${fails}`,
      location: this.spec.failsAt,
      fix: "If the bug is fixed, remove `fails`.",
    });
  }
}

/** Runs a synchronous test that needs no server. The test ends when `judge` returns or throws. */
export function judgeAtOnce(log: Pick<EventLog, "add">, spec: TestSpec, judge: (test: TestRun) => void): void {
  const test = new TestRun(log, spec, NEVER_ABORTED);
  try {
    judge(test);
  } catch (error) {
    test.stoppedBy(error);
  }
  test.end();
}

const NEVER_ABORTED = new AbortController().signal;

/** Judges the run as a whole, in a test that comes last and is reported only if it does not pass. */
export function closingTest(log: Pick<EventLog, "add">, name: string, judge: (test: TestRun) => void): void {
  const info = { id: name, name, order: Number.MAX_SAFE_INTEGER };
  judgeAtOnce(log, { info, policy: { rules: {}, strict: false }, logged: "on-failure" }, judge);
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
