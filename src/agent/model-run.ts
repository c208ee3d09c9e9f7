import type { AgentRun } from "../core/agent-events.js";
import type { FindingSink } from "../core/request-owner.js";
import type { RunContext } from "../runner/scope.js";
import { openScope, type Scope } from "../runner/scope.js";
import type { TestRun } from "../runner/test-run.js";
import type { Model } from "./models.js";
import { totalCost } from "./pass-rates.js";
import type { Transcript } from "./recording-file.js";

/** One run of an agent test. A mistake of the model fails only this run. A fault of the server fails the whole test. */
export class ModelRun {
  readonly scope: Scope;
  readonly transcripts: Transcript[] = [];
  questions = 0;
  /** Until this is set, an unmet expectation cannot be the model's fault. */
  modelActed = false;
  /** The first way in which the recording does not fit the test as it is now. The test then cannot pass. */
  outdated?: string;

  constructor(
    context: RunContext,
    test: TestRun,
    readonly model: Model,
    readonly run: number,
  ) {
    const sink: FindingSink = (finding, pass) => {
      if (finding.rule !== "expectation" || !this.modelActed) test.report(finding);
      pass(finding);
    };
    const { info, policy } = test.spec;
    this.scope = openScope(context, {
      info: { ...info, fails: undefined },
      policy,
      logged: "never",
      partOf: test,
      sink,
    });
  }

  /** The faults, causes and outcome of this run alone. */
  get result(): TestRun {
    return this.scope.host;
  }

  summary(): AgentRun {
    const { model, run, transcripts } = this;
    const { faults, causes, outcome } = this.result;
    return {
      model: model.name,
      run,
      status: outcome as AgentRun["status"],
      reason: faults.map(({ message }) => message).join("; ") || causes[0]?.reason,
      location: (faults[0] ?? causes[0])?.location,
      judged: transcripts.flatMap(({ judge }) => (judge?.pass ? judge.reason : [])).join(" ") || undefined,
      ...totalCost(transcripts),
    };
  }
}
