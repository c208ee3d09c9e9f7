import { Skipped } from "../core/errors.js";
import { HOST_NAME } from "../core/events.js";
import type { ToolTally } from "../core/fuzz-events.js";
import { formatPath } from "../core/json.js";
import { show } from "../core/text.js";
import type { EventLog } from "../runner/event-log.js";
import { Trial } from "../runner/trial.js";
import { testId } from "../suite/plan.js";
import type { ServerPlan } from "../suite/session.js";
import { requiredSlots } from "./input/slot.js";
import { callsOf, type Fault } from "./moves.js";
import type { ToolRun } from "./tool-run.js";

const TESTS_PER_REVISION = 100_000;

/** Each tool is a test. Their calls are interleaved, so all stay open until the faults have been shrunk. */
export class ToolTests {
  readonly runs: ToolRun[] = [];
  /** Answers for what belongs to no tool. */
  readonly host: Trial;
  private readonly trials = new Map<string, Trial>();

  constructor(
    private readonly log: EventLog,
    private readonly plan: ServerPlan,
    private readonly revision: string | undefined,
    private readonly index: number,
  ) {
    this.host = this.create(HOST_NAME, true);
  }

  get all(): Trial[] {
    return [...this.trials.values(), this.host];
  }

  begin(run: ToolRun): void {
    this.runs.push(run);
    this.add(run.target.name).begin();
  }

  skip(name: string, why: Skipped): void {
    this.add(name).stoppedBy(why);
  }

  answerable({ finding, moves }: Fault): Trial {
    const last = moves.flatMap(callsOf).at(-1);
    return this.trials.get(finding.subject) ?? (last && this.trials.get(last.target.name)) ?? this.host;
  }

  /** A tool passes only if all its calls were made, and one of them succeeded. `stop` is what ended the run early. */
  conclude(stop: unknown): ToolTally[] {
    if (stop instanceof Skipped && this.trials.size === 0) this.skip("all tools", stop);
    else if (stop) this.host.stoppedBy(stop);
    return this.runs.map((run) => {
      const { tally, stopped, target } = run;
      const trial = this.trials.get(target.name) as Trial;
      if (stop) trial.stoppedBy(stop instanceof Skipped ? stop : new Skipped("the run ended early"));
      else if (tally.succeeded === 0) trial.stoppedBy(new Skipped(whyNoSuccess(run)));
      const leftAlone = stopped && tally.valid > 0 ? [`left alone: ${stopped}`] : [];
      return { test: trial.info.id, ...tally, doubts: [...leftAlone, ...(tally.succeeded > 0 ? tally.doubts : [])] };
    });
  }

  private add(name: string): Trial {
    const trial = this.create(name, false);
    this.trials.set(name, trial);
    return trial;
  }

  private create(name: string, implicit: boolean): Trial {
    const { plan, revision } = this;
    const order = this.index * TESTS_PER_REVISION + this.trials.size + Number(!implicit);
    const info = {
      id: testId("fuzz", `${implicit}`, name, revision),
      name,
      order,
      revision,
      rerun: plan.rerun(revision),
    };
    return new Trial(this.log, info, { rules: plan.settings.rules, strict: plan.strict }, implicit);
  }
}

function whyNoSuccess({ tally, commonestError, stopped, target: { root } }: ToolRun): string {
  if (tally.valid > 0)
    return `no call succeeded${commonestError ? `, so only its errors were tested. Most often: ${show(commonestError, 200)}` : ""}`;
  if (stopped) return stopped;
  const fenced = requiredSlots(root).find(({ role }) => role);
  return fenced
    ? `no safe ${fenced.role} fits its argument ${formatPath([fenced.key])}`
    : "no arguments were found that fit its inputSchema and are safe to send";
}
