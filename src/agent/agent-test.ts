import { relative } from "node:path";
import { earlyVariables } from "../config/project.js";
import type { EnvVars } from "../config/variables.js";
import { type AgentResult, type AgentRun, nameRuns } from "../core/agent-events.js";
import { NoVerdict, TestFailed, TestSkipped } from "../core/errors.js";
import { groupBy } from "../core/group-by.js";
import { percent } from "../core/statistics.js";
import { count } from "../core/text.js";
import { describeFileError } from "../environment/file-error.js";
import { agentThreshold } from "../rules/agent.js";
import { findingOf } from "../rules/rule.js";
import type { TestRun } from "../runner/test-run.js";
import type { AgentTest, AgentTestPlan, PlanAgentTest } from "../suite/agent-feature.js";
import { type AskContext, askerOf } from "./ask.js";
import { requireJudge } from "./model-judge.js";
import { ModelRun } from "./model-run.js";
import { HOW_TO_NAME, type Model, requireAccess, requireSdkAccess } from "./models.js";
import { type Options, optionsOf } from "./options.js";
import { rateOf, tally, verdictOf } from "./pass-rates.js";
import { Recording } from "./recording.js";

const MAX_EXPLAINED = 4;

/** Stands in where a replay has no model at all, so that the steps before the first `ask` still run. */
const UNRECORDED: Model = { name: "no model", model: "" };

/** Plans a test that runs several times with each model, and passes if enough of those runs pass. */
export const planAgentTest: PlanAgentTest = (plan) => {
  const recording = new Recording(plan);
  const options = optionsOf(plan.settings, plan.project, plan.live ? [] : recording.models);
  const askContext: AskContext = { options, recording, live: plan.live };
  const env = { ...plan.project.env, ...earlyVariables(plan.project, plan.settings.vars).texts(plan.settings.env) };
  // An entry may keep its key in a variable whose name does not mark it as a secret.
  for (const model of [...options.models, options.judge])
    if (model?.apiKeyEnv) plan.project.redactor.addNamed({ apiKey: env[model.apiKeyEnv] });
  const perform: AgentTest["perform"] = async (context, test, once) => {
    const { log, cwd, signal } = context;
    if (plan.live) requireModels(options, plan, env);
    const modelRuns: ModelRun[] = [];
    let result: AgentResult | undefined;
    let passed = false;
    let outdated: string | undefined;
    try {
      for (const model of options.models.length > 0 ? options.models : [UNRECORDED]) {
        for (let run = 1; run <= options.runs; run++) {
          if (outdated && !recording.conversationsOf(model, run, options.models)) break;
          const modelRun = new ModelRun(context, test, model, run);
          modelRuns.push(modelRun);
          await once(modelRun.scope, askerOf(modelRun, askContext));
          await modelRun.scope.tearDown();
          signal.throwIfAborted();
          stopIfDecided(modelRun, test);
          outdated ??= modelRun.outdated;
        }
      }
      // Thrown only now, so that the recorded calls of every run can still fail the test first.
      if (outdated) throw new NoVerdict(outdated, { fix: `Record it: ${plan.howToRecord}` });

      result = resultOf(modelRuns, askContext);
      if (plan.live && result.recording) record(modelRuns, askContext);
      decide(modelRuns, options, test);
      passed = true;
    } finally {
      // Close in reverse, since the test's report names the last folder that is kept.
      for (const [index, { scope }] of [...modelRuns.entries()].reverse()) {
        await scope.close(passed || (outdated && test.faults.length === 0) ? "on-request" : "on-failure");
        const run = result?.runs[index];
        if (run && scope.workspace?.kept) run.kept = relative(cwd, scope.workspace.folder);
      }
      if (result) log.add({ type: "agent", agent: result }, { test: test.info.id });
    }
  };
  return { models: options.models.map(({ name }) => name), runs: options.runs, perform };
};

/** Checked before any run, so that no money is spent on a test that cannot be recorded. */
function requireModels({ models, driver, judge }: Options, { judges }: AgentTestPlan, env: EnvVars): void {
  if (models.length === 0)
    throw new NoVerdict("no model is named, and there is no default", {
      fix: `Set \`agent: { models: [MODEL] }\`, or MODELS_TO_TEST. ${HOW_TO_NAME}`,
    });
  for (const model of models) {
    if (driver === "builtin") requireAccess(model, env);
    else if (driver === "claude-agent-sdk") requireSdkAccess(model, env);
  }
  if (judges) requireJudge(judge, env);
}

/** Throws to end the test if more runs could not change its outcome. */
function stopIfDecided(modelRun: ModelRun, test: TestRun): void {
  if (test.faults.length > 0) throw new TestFailed("the server broke a rule");
  const { outdated, transcripts } = modelRun;
  const { skipped, outcome } = modelRun.result;
  if (outdated) return;
  if (skipped !== undefined) throw new TestSkipped(skipped);
  if (outcome === "passed" && transcripts.length === 0)
    throw new NoVerdict("the run asked the model nothing", { fix: "Call `ask` in it, with `await`." });
}

function resultOf(modelRuns: ModelRun[], { options, recording, live }: AskContext): AgentResult {
  const { threshold, perModel } = options;
  const runs = modelRuns.map((modelRun) => modelRun.summary());
  const whole = !live || modelRuns.every(({ result }) => result.causes.length === 0);
  const models = options.models.map(({ name }) => rateOf(name, runs));
  return { live, threshold, perModel, models, runs, recording: whole ? recording.shown : undefined };
}

function record(modelRuns: ModelRun[], { options, recording }: AskContext): void {
  const runsOf = (model: Model) =>
    modelRuns.filter((each) => each.model === model).map(({ transcripts }) => transcripts);
  try {
    recording.save(new Map(options.models.map((model) => [model.name, runsOf(model)])), options.overridden);
  } catch (error) {
    throw new NoVerdict(`cannot write ${recording.shown}: ${describeFileError(error)}`);
  }
}

function decide(all: ModelRun[], { models, perModel, threshold }: Options, test: TestRun): void {
  const parts = (perModel ? models : [undefined]).map((model) => {
    const modelRuns = all.filter((each) => model === undefined || each.model === model);
    const counts = tally(modelRuns.map((each): AgentRun => each.summary()));
    return { model, modelRuns, counts, verdict: verdictOf(counts, threshold) };
  });
  for (const { model, modelRuns, counts } of parts.filter(({ verdict }) => verdict === "failed")) {
    const failed = modelRuns.filter(({ result }) => result.outcome === "failed");
    const share = `${counts.passed} of ${count(modelRuns.length, "run")}${model ? ` of ${model.name}` : ""} passed`;
    const message = `${share}, which is below the threshold of ${percent(threshold)}`;
    const alike = groupBy(failed, (each) => [each.model.name, linesOf(each)]);
    const evidence = alike
      .slice(0, MAX_EXPLAINED)
      .flatMap((same) => [`${same[0].model.name}, ${nameRuns(same)}:`, ...linesOf(same[0])])
      .join("\n");
    const { location, step, request, fix } = failed[0]?.result.faults[0] ?? {};
    test.report(
      findingOf(agentThreshold, {
        subject: test.info.name,
        message,
        variant: test.info.id + message,
        evidence,
        location,
        step,
        request,
        fix,
      }),
    );
  }
  if (test.faults.length > 0) throw new TestFailed("too few runs passed");
  const undecided = parts.find(({ verdict }) => verdict === "errored");
  const { reason = "", ...detail } =
    undecided?.modelRuns.find(({ result }) => result.outcome === "errored")?.result.causes[0] ?? {};
  if (undecided)
    throw new NoVerdict(
      `${undecided.counts.errored} of ${count(undecided.modelRuns.length, "run")} errored: ${reason}`,
      detail,
    );
}

function linesOf({ result }: ModelRun): string[] {
  return result.faults
    .flatMap(({ message, evidence }) => [message, ...(evidence?.split("\n") ?? [])])
    .map((line) => `  ${line}`);
}
