import { setTimeout as sleep } from "node:timers/promises";
import { commandLine } from "../core/command-line.js";
import { at } from "../core/json.js";
import { count, shortList } from "../core/text.js";
import type { Scope } from "../runner/scope.js";
import { type Group, runTest, SETTLE_MS } from "../runner/test-group.js";
import type { TestSpec } from "../runner/test-run.js";
import { soleGroup } from "../server/command-tests.js";
import type { SessionPlan } from "../server/session.js";
import { isAsk } from "../steps/kinds/ask.js";
import type { AgentTestPlan, PlanAgentTest, RunOnce } from "./agent-feature.js";
import type { Instance } from "./expand-tests.js";

export const HOW_TO_RECORD_IN_CODE = "run it with WIRETRIAL_LIVE=1";

/** What a live run is about to spend. */
export class ModelUsage {
  private conversations = 0;
  private judged = 0;
  private readonly models = new Set<string>();

  add(models: string[], conversations: number, judged = 0): void {
    for (const model of models) this.models.add(model);
    this.conversations += conversations;
    this.judged += judged;
  }

  get text(): string {
    if (this.conversations === 0) return "No selected test both asks a model and names one, so none is called.";
    const judged = this.judged > 0 ? `, and up to ${count(this.judged, "more", "more")} with a judge` : "";
    return `Live: ${count(this.conversations, "conversation")} with ${shortList([...this.models])}${judged}.`;
  }
}

/** The group of a test that asks a model. It shares no scope: each of its runs opens a new scope and calls `runOnce` in it. */
export function planAgentGroup(
  spec: TestSpec,
  { name, definition }: Instance,
  { project, settings, revisionChoice: { revision } }: SessionPlan,
  {
    planTest,
    suiteFile,
    usage,
  }: { planTest: PlanAgentTest; suiteFile: AgentTestPlan["suiteFile"]; usage?: ModelUsage },
  runOnce: RunOnce,
): Group<Scope> {
  const asks = definition.steps.filter(isAsk);
  const judged = asks.filter(({ expect }) => at(expect, "judge") !== undefined);
  const { rerun } = spec.info;
  const howToRecord = rerun ? commandLine(rerun.toSpliced(2, 0, "--live")) : HOW_TO_RECORD_IN_CODE;
  const agent = planTest({
    project,
    settings,
    name,
    revision,
    suiteFile,
    live: usage !== undefined,
    howToRecord,
    judges: judged.length > 0,
  });
  const runs = agent.models.length * agent.runs;
  usage?.add(agent.models, runs * asks.length, runs * judged.length);
  const once: RunOnce = async (scope, ask) => {
    await runTest(scope, scope.host, () => runOnce(scope, ask));
    await sleep(SETTLE_MS);
  };
  return soleGroup(spec, ({ run, host }) => agent.perform(run, host, once));
}
