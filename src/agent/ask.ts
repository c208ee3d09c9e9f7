import { Deadline } from "../core/deadline.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import { type JsonObject, textAt } from "../core/json.js";
import { reportTo } from "../core/request-owner.js";
import { show } from "../core/text.js";
import { answerInPrompt } from "../rules/agent.js";
import { findingOf } from "../rules/rule.js";
import type { Ask, Attempt } from "../steps/step.js";
import { answersInPrompt } from "./answers-in-prompt.js";
import { Conversation } from "./conversation.js";
import { type Driver, type DriverInput, joined } from "./drivers/driver.js";
import { noToolUseFailures, observeAnswer, outputFailures } from "./model-answer.js";
import { judged } from "./model-judge.js";
import type { ModelRun } from "./model-run.js";
import { recordedPartOf } from "./models.js";
import type { Options } from "./options.js";
import type { Recording } from "./recording.js";
import type { Transcript } from "./recording-file.js";
import { RecordingPlaceholders } from "./recording-placeholders.js";
import { replay, UnusableRecording } from "./replay.js";
import { attachTranscripts, transcriptOf } from "./transcript.js";

export interface AskContext {
  options: Options;
  recording: Recording;
  live: boolean;
}

/** The `ask` step of one run. */
export function askerOf(modelRun: ModelRun, askContext: AskContext): Ask {
  return (prompt, output, attempt) =>
    ask(prompt, output, attempt, modelRun, askContext).catch((error: unknown) => {
      if (error instanceof UnusableRecording) modelRun.outdated ??= error.message;
      // A test in code may catch this error, and the run must still not pass.
      if (error instanceof NoVerdict) modelRun.result.stoppedBy(error, attempt.call.owner.step);
      throw error;
    });
}

async function ask(
  prompt: string,
  output: JsonObject | undefined,
  attempt: Attempt,
  modelRun: ModelRun,
  askContext: AskContext,
) {
  const { options, recording, live } = askContext;
  const { session, variables, expect, unmet } = attempt;
  const { model, run } = modelRun;
  // Numbered before any `await`, since a test in code may ask several questions at once.
  const number = modelRun.questions++;
  await session.environment.prepare(options.system ?? null);
  const system = options.system && variables.text(options.system);
  const driverInput: DriverInput = {
    model,
    prompt,
    system,
    output,
    options,
    env: session.environment.commandEnvironment(variables),
  };
  warnOfAnswersInPrompt(joined(system, prompt), attempt);
  const recorded = live ? undefined : recordedFor(modelRun, number, askContext);
  const conversation = new Conversation(attempt, (turn) =>
    session.scope.record({ type: "turn", model: model.name, run, ...turn }, attempt.call.owner),
  );
  const portable = new RecordingPlaceholders(attempt);
  const { driver, maxSteps, temperature, tools } = options;
  const asked = {
    prompt,
    system,
    output,
    driver,
    maxSteps,
    temperature,
    tools: tools.length > 0 ? tools : undefined,
    // A model that only the recording names has no entry that could have changed.
    model: options.fromRecording ? recorded?.asked.model : recordedPartOf(model),
  };
  const offered = await conversation.offered();
  const clock = new Deadline(0);
  const keep = (more: Pick<Transcript, "durationMs" | "judge">) => {
    const transcript = {
      asked: portable.toRecording(asked),
      ...transcriptOf(conversation, offered, portable, recording),
      ...more,
    };
    modelRun.transcripts[number] = transcript;
    attachTranscripts(modelRun, conversation);
  };
  let durationMs = recorded?.durationMs;
  let judge: Transcript["judge"];
  let tokensBeforeJudge: number;
  modelRun.modelActed = true;
  try {
    if (recorded) {
      conversation.begin(prompt, system);
      await replay(recorded, asked, conversation, { recording, portable, modelRun, ignore: options.ignore });
    } else await (await driverOf(options))(driverInput, conversation);
    durationMs ??= Math.round(clock.elapsedMs);
    tokensBeforeJudge = conversation.inputTokens;
    const rubric = textAt(expect, "judge");
    if (rubric !== undefined && !conversation.stopped)
      judge = await judged(rubric, driverInput, conversation, { portable, modelRun, recorded });
  } catch (error) {
    // Record the failure, so that a replay stops at the same point.
    if (error instanceof TestFailed) conversation.stopped = error.message;
    throw error;
  } finally {
    keep({ judge, durationMs: durationMs ?? Math.round(clock.elapsedMs) });
  }
  const observation = observeAnswer(conversation, model.name, durationMs);
  if (conversation.stopped) {
    unmet.push({ at: ["ask"], message: conversation.stopped, evidence: observation.evidence });
    throw new TestFailed(conversation.stopped);
  }
  unmet.push(
    ...noToolUseFailures(expect, observation, tokensBeforeJudge, offered),
    ...(output ? outputFailures(output, observation) : []),
  );
  if (judge && !judge.pass)
    unmet.push({
      at: ["expect", "judge"],
      message: `the judge says: ${judge.reason}`,
      fix: `Read the transcripts in the kept folders. If ${judge.model} graded it wrongly, reword the rubric, or name a more capable model in \`agent.judge\`.`,
    });
  return observation;
}

function warnOfAnswersInPrompt(told: string, { expect, step, test, call }: Attempt): void {
  for (const { text, at } of answersInPrompt(expect, told)) {
    const message = `the prompt already contains ${show(text, 80)}, which the test expects in the answer`;
    const location = step.place.below("expect", ...at).locate();
    reportTo(call.owner, findingOf(answerInPrompt, { subject: test.info.name, message, location }));
  }
}

function recordedFor(modelRun: ModelRun, question: number, { recording, options }: AskContext): Transcript {
  const { model, run } = modelRun;
  modelRun.outdated ??= recording.whyIncomplete(model.name, options.runs);
  const transcript = recording.conversationsOf(model, run, options.models)?.[question];
  if (transcript) return transcript;
  throw new UnusableRecording(modelRun.outdated ?? `run ${run} of ${model.name} was recorded without this question`);
}

/** The models' libraries are slow to load, and a replay needs none of them. */
async function driverOf({ driver }: Options): Promise<Driver> {
  if (driver === "builtin") return (await import("./drivers/builtin.js")).builtin;
  if (driver === "claude-agent-sdk") return (await import("./drivers/claude-agent-sdk.js")).claudeAgentSdk;
  return (await import("./drivers/command.js")).commandDriver(driver.command);
}
