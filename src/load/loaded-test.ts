import { formatDuration } from "../core/duration.js";
import type { Cause } from "../core/events.js";
import type { Finding } from "../core/finding.js";
import { count, grouped } from "../core/text.js";
import { type BufferedRun, logEvents, withRemark } from "../runner/buffered-runs.js";
import type { Scope } from "../runner/scope.js";
import type { TestRun } from "../runner/test-run.js";
import type { SuiteTest } from "./select-tests.js";

/** A server under load can fail in ever new words. These bound what one test keeps and logs. */
const MAX_PROBLEMS = 10;
const MAX_LOGGED_RUNS = 3;

interface Tally<Problem> {
  first: Problem;
  firstAtMs: number;
  runs: number;
}

/** A test of the load, with the outcome of all its runs. It keeps the first case of each problem, and counts the rest. */
export class LoadedTest {
  /** The test as the report has it. */
  readonly reported: TestRun;
  private runs = 0;
  private loggedRuns = 0;
  private readonly findings = new Map<string, Tally<Finding>>();
  private readonly causes = new Map<string, Tally<Cause>>();

  constructor(
    readonly test: SuiteTest,
    private readonly scope: Scope,
  ) {
    this.reported = scope.beginTest(test);
  }

  /** `atMs` counts from the start of the load. */
  add(run: BufferedRun, atMs: number): void {
    this.runs++;
    const { findings, causes, outcome } = run.test;
    const known = this.findings.size + this.causes.size;
    for (const [key, finding] of new Map(findings.map((each) => [kindOf(each), each])))
      tally(this.findings, key, finding, atMs);
    for (const cause of causes) tally(this.causes, `${cause.reason}`, cause, atMs);
    const isNew = this.findings.size + this.causes.size > known;
    if (isNew && outcome !== "passed" && this.loggedRuns++ < MAX_LOGGED_RUNS) logEvents(this.scope, run, this.reported);
  }

  /** Reports what the runs found. `unfinished` says why the load ended early, if it did. */
  end(unfinished?: string): void {
    const { reported } = this;
    const remark = ({ runs, firstAtMs }: Tally<unknown>) =>
      `It passes alone. Under load this happened in ${count(runs, "run")} of ${grouped(this.runs)}, first after ${formatDuration(firstAtMs)}.`;
    for (const each of this.findings.values())
      reported.record(each.first.severity === "error" ? withRemark(each.first, remark(each)) : each.first);
    for (const each of this.causes.values()) reported.addCause(withRemark(each.first, remark(each)));
    reported.skipped ??=
      unfinished ?? (this.runs === 0 ? "the load ended before it had a full run; give a longer --duration" : undefined);
    reported.end();
  }
}

/** Unlike a finding's identity, this leaves out its message, which may hold a value of one run. */
const kindOf = ({ rule, severity, subject, location }: Finding) =>
  JSON.stringify([rule, severity, location?.line, location?.column, location ? "" : subject]);

function tally<Problem>(tallies: Map<string, Tally<Problem>>, key: string, first: Problem, firstAtMs: number): void {
  const known = tallies.get(key);
  if (known) known.runs++;
  else if (tallies.size < MAX_PROBLEMS) tallies.set(key, { first, firstAtMs, runs: 1 });
}
