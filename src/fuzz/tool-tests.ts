import { NoVerdict, TestSkipped } from "../core/errors.js";
import type { ToolTally } from "../core/fuzz-events.js";
import { formatPath } from "../core/json.js";
import { show } from "../core/text.js";
import type { Scope } from "../runner/scope.js";
import type { TestSpec } from "../runner/test-run.js";
import { judgeAtOnce, type TestRun } from "../runner/test-run.js";
import { callsOf, type Fault } from "./actions.js";
import { type BehaviourLog, suggestHints } from "./behaviours.js";
import { requiredSlots } from "./input/argument-slot.js";
import type { ToolFuzzer } from "./tool-fuzzer.js";

const RESOURCES = "reading resources";

/** Each tool is a test. Their calls are interleaved, so all stay open until the faults have been shrunk. */
export class ToolTests {
  readonly runs: ToolFuzzer[] = [];
  private readonly tests = new Map<string, TestRun>();
  /** The tests that exist only because they have a fault: that of the resources, and those of tools that only help here. */
  private readonly extras = new Map<string, TestRun>();
  private leftOut = 0;

  constructor(
    private readonly scope: Scope,
    /** The spec of the next test. */
    private readonly specOf: (name: string, isTool: boolean) => TestSpec,
    /** Whether the user named the tools with --tools. */
    private readonly named: boolean,
  ) {}

  of(tool: string): TestRun | undefined {
    return this.tests.get(tool);
  }

  begin(run: ToolFuzzer): void {
    const { name } = run.target;
    this.runs.push(run);
    this.tests.set(name, this.scope.beginTest(this.specOf(name, true)));
  }

  leaveOut(name: string, why: TestSkipped | NoVerdict): void {
    this.leftOut++;
    judgeAtOnce(this.scope.run.log, this.specOf(name, true), (test) => test.stoppedBy(why));
  }

  /** A tool that cannot be called is skipped, unless the user asked for it by name. */
  uncalled(why: string): TestSkipped | NoVerdict {
    return this.named ? new NoVerdict(`it was not called: ${why}`) : new TestSkipped(why);
  }

  /** The test that a fault fails. */
  testFor({ finding, actions, atShutdown }: Fault): TestRun {
    if (!atShutdown && actions.at(-1)?.kind === "request") return this.extra(RESOURCES);
    const last = actions.flatMap(callsOf).at(-1)?.target.name;
    const own = this.tests.get(finding.subject) ?? this.tests.get(last ?? "");
    return own ?? (last === undefined ? this.scope.host : this.extra(`${last}, on another set-up`));
  }

  private extra(name: string): TestRun {
    const test = this.extras.get(name) ?? this.scope.beginTest(this.specOf(name, false));
    this.extras.set(name, test);
    return test;
  }

  /** A tool passes only if all its calls were made, and one of them succeeded. `stop` is what ended the run early. */
  conclude(stop: unknown, behaviours: BehaviourLog): ToolTally[] {
    if (stop instanceof TestSkipped && this.runs.length + this.leftOut === 0) this.leaveOut("all tools", stop);
    else if (stop) this.scope.host.stoppedBy(stop);
    return this.runs.map((run) => {
      const { tally, stopped, target, untried } = run;
      const test = this.tests.get(target.name) as TestRun;
      if (stop) test.stoppedBy(stop instanceof TestSkipped ? stop : new TestSkipped("the run ended early"));
      else if (run.outOfTime && tally.succeeded === 0 && test.faults.length === 0)
        test.stoppedBy(
          new NoVerdict("the time was up before a call succeeded", {
            fix: "Raise --max-time, or name fewer tools with --tools.",
          }),
        );
      else if (tally.valid + tally.invalid === 0) test.stoppedBy(this.uncalled(whyUncalled(run)));
      else if (tally.succeeded === 0 && test.faults.length === 0) test.stoppedBy(neverSucceeded(run));
      const doubts = [
        ...(stopped && tally.valid > 0 ? [`left alone: ${stopped}`] : []),
        ...(run.outOfTime && tally.succeeded > 0
          ? ["some calls were left out for lack of time: raise --max-time"]
          : []),
        ...(untried.length > 0
          ? [`sent only with --all-tools, because they may not be read-only: ${untried.join(", ")}`]
          : []),
        ...(tally.succeeded > 0 ? tally.doubts : []),
      ];
      const seen = tally.succeeded > 0 ? behaviours.of(target.name) : undefined;
      return { test: test.info.id, ...tally, doubts, seen, suggested: seen && suggestHints(target, seen) };
    });
  }
}

function neverSucceeded({ commonestError }: ToolFuzzer): NoVerdict {
  const often = commonestError ? `. Most often: ${show(commonestError, 200)}` : "";
  return new NoVerdict(`no call succeeded, so only its errors were tested${often}`, {
    fix: "If the tool is broken, fix it. If it had nothing to find, give it data with --workspace, `setup` or `backends`, or write one test that calls it. To leave it out, name the other tools with --tools.",
  });
}

function whyUncalled({ stopped, target: { root } }: ToolFuzzer): string {
  if (stopped) return stopped;
  const withRole = requiredSlots(root).find(({ role }) => role);
  return withRole
    ? `no safe ${withRole.role} matches its argument ${formatPath([withRole.key])}`
    : "no arguments were found that match its inputSchema and are safe to send";
}
