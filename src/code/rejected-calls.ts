import { TestFailed } from "../core/errors.js";
import type { Cause } from "../core/events.js";
import type { Finding, LoggedFinding } from "../core/finding.js";
import { toLogged } from "../core/finding.js";
import { causeOf, type TestRun } from "../runner/test-run.js";

const CAUGHT =
  "Catching this rejection does not make the test pass. If you expect the error, give the call `{ expect: { error: TEXT } }`, with `unlisted: true` for an unknown name.";

/** The calls of one test that were rejected. The user may have expected that, so most count only if the test then fails. */
export class RejectedCalls {
  private readonly errors: unknown[] = [];
  /** The rule findings that a call has already rejected with. */
  private readonly thrown = new Set<Finding>();

  constructor(private readonly test: TestRun) {}

  get any(): boolean {
    return this.errors.length > 0;
  }

  wasThrown(finding: Finding): boolean {
    return this.thrown.has(finding);
  }

  /** The errors that rules have found so far, which from now on count as thrown. */
  takeFaults(): Finding[] {
    const faults = this.test.faults.filter(({ rule }) => rule !== "expectation");
    for (const fault of faults) this.thrown.add(fault);
    return faults;
  }

  /** Notes the error of the call with this label, and returns what explains it. */
  add(error: unknown, label: string): { findings: LoggedFinding[]; causes: Cause[] } {
    const { faults: all } = this.test;
    this.errors.push(error);
    const unmet = error instanceof TestFailed ? error.findings : [];
    const own = all.filter(({ step }) => step === label);
    // With no finding of its own, the call failed because of a crash or a failed start, so show all of the test's faults.
    const faults = error instanceof TestFailed && own.length + unmet.length === 0 ? all : own;
    for (const fault of faults) this.thrown.add(fault);
    const findings = [...faults, ...unmet].map(toLogged);
    if (!(error instanceof TestFailed)) return { findings, causes: [causeOf(error)] };
    return { findings, causes: findings.length > 0 ? [] : [{ reason: error.message }] };
  }

  /** Reports the rejections that count, and returns the findings that the test caught but should not have. */
  judge(failure: string | false | undefined): Finding[] {
    const { test, errors } = this;
    for (const error of failure === false ? [] : errors) test.stoppedBy(error);
    if (failure && !test.failureSummary) test.stoppedBy(new TestFailed(failure));
    if (failure) return [];
    const caught = errors
      .flatMap((error) => (error instanceof TestFailed ? error.findings : []))
      .filter(({ kind }) => kind === "wrong-error")
      .map((finding) => ({ ...finding, fix: [finding.fix, CAUGHT].join(" ").trim() }));
    for (const finding of caught) test.report(finding);
    return caught;
  }
}
