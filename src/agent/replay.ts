import { NoVerdict, TestFailed, TestSkipped } from "../core/errors.js";
import { describeRequest } from "../core/finding.js";
import { at, formatPath, type Json, type JsonObject, objectAt, partsOf } from "../core/json.js";
import { compareExactly, type Mismatch } from "../core/mismatch.js";
import { mayBeRedactionOf, REDACTED } from "../core/redactor.js";
import { reportTo } from "../core/request-owner.js";
import { shortList } from "../core/text.js";
import { dataPathsOf, withoutVolatile } from "../expectations/ignored-values.js";
import { compileSchema } from "../protocol/json-schema.js";
import { agentResultChanged } from "../rules/agent.js";
import { findingOf } from "../rules/rule.js";
import type { Conversation } from "./conversation.js";
import type { ModelRun } from "./model-run.js";
import type { Recording } from "./recording.js";
import type { Transcript } from "./recording-file.js";
import type { RecordingPlaceholders } from "./recording-placeholders.js";
import { viewOf } from "./tool-result-view.js";

const MAX_DIFFERENCES = 10;

/** Ends a run whose recording is missing, or holds a call that can no longer be sent. */
export class UnusableRecording extends TestSkipped {}

export interface ReplayContext {
  recording: Recording;
  portable: RecordingPlaceholders;
  modelRun: ModelRun;
  ignore: string[];
}

/**
 * Replays the model's recorded turns, and sends its calls to the real server. An outdated recording is replayed too, as far
 * as its calls can be sent, since a changed result is a fault either way.
 */
export async function replay(
  transcript: Transcript,
  asked: JsonObject,
  conversation: Conversation,
  context: ReplayContext,
) {
  const { portable, modelRun, recording } = context;
  const [change] = differencesOf(transcript.asked, asked, context);
  if (change) modelRun.outdated ??= `${nameOfSetting(`${change.path[0]}`)} has changed since it was recorded`;
  // The old prompt may have held a capture or a secret that the new one lacks.
  const lost = change ? portable.unknownVariables(transcript.asked) : [];
  let tools = transcript.tools;
  let offered: JsonObject = {};
  const compareTools = async () => {
    offered = await conversation.offered();
    const changed = changeOfTools(recording.toolsOf(tools), offered, context);
    modelRun.outdated ??= changed;
  };
  await compareTools();
  for (const turn of transcript.turns) {
    if ("reply" in turn) conversation.say("reply", portable.textFromRecording(turn.reply));
    else if ("reasoning" in turn) conversation.say("reasoning", portable.textFromRecording(turn.reasoning));
    else if ("own" in turn) conversation.recordDriverTool(turn.own, portable.fromRecording(turn.arguments));
    else if ("refused" in turn) conversation.refuse(turn.call, portable.fromRecording(turn.arguments), turn.refused);
    else {
      const args = portable.fromRecording(turn.arguments);
      const [before, now] = [recording.toolsOf(tools), offered].map((each) => at(each, "tools", turn.call));
      const needsLost = portable.unknownVariables(turn).some((name) => lost.includes(name));
      if (modelRun.outdated && (needsLost || !stillTakes(args, before, now)))
        throw new UnusableRecording(modelRun.outdated);
      const view = viewOf(await conversation.call(turn.call, args));
      requireSameResult({ ...turn, arguments: args }, view, conversation, context);
      if (turn.withheld) conversation.withhold(turn.call, turn.withheld);
      tools = turn.tools ?? tools;
      await compareTools();
    }
  }
  const { stopped, inputTokens, outputTokens } = transcript;
  Object.assign(conversation, { stopped, inputTokens, outputTokens });
}

/** Whether a tool is still listed, and no change of its `inputSchema` has made these arguments wrong. */
function stillTakes(args: Json, before: Json | undefined, now: Json | undefined): boolean {
  if (now === undefined) return false;
  const [old = {}, schema = {}] = [before, now].map((tool) => at(tool, "inputSchema"));
  const dropped = ([key]: [string | number, Json]) => at(old, "properties", key) && !at(schema, "properties", key);
  return !partsOf(args).some(dropped) && (fits(args, schema) || !fits(args, old));
}

/** Arguments that cannot be checked are left for the server to judge. */
function fits(args: Json, schema: Json): boolean {
  const validate = compileSchema(schema);
  try {
    return typeof validate === "string" || validate(args).length === 0;
  } catch {
    return true;
  }
}

function nameOfSetting(key: string): string {
  return { prompt: "the prompt", output: "the output schema", model: "the model's entry" }[key] ?? `agent.${key}`;
}

/** How a value differs from its recording. Volatile parts are not compared, but mapped to their values in this run. */
function differencesOf(recorded: JsonObject, actual: JsonObject, { portable, ignore }: ReplayContext): Mismatch[] {
  const now = withoutVolatile(actual, ignore);
  const before = portable.toRecording(withoutVolatile(portable.resultFromRecording(recorded), ignore).rest);
  const after = portable.toRecording(now.rest);
  // A recording may have `[redacted]` where this run has a password that is a common word, and so is not redacted here.
  const differences = compareExactly(before, after).filter(
    ({ path }) => !portable.redactor.standsFor(at(before, ...path), at(after, ...path)),
  );
  for (const [place, part] of withoutVolatile(recorded, ignore).parts) portable.mapValue(part, now.parts.get(place));
  return differences;
}

function changeOfTools(recorded: JsonObject, offered: JsonObject, context: ReplayContext): string | undefined {
  const changes = differencesOf(recorded, offered, context).map(({ path: [what, name, part] }) => {
    if (what !== "tools") return "the server's instructions have changed";
    if (part !== undefined) return `the ${part} of ${name} has changed`;
    return `the tool ${name} is ${Object.hasOwn(objectAt(offered, "tools"), `${name}`) ? "new" : "gone"}`;
  });
  return changes.length > 0 ? `since it was recorded, ${shortList([...new Set(changes)], 3)}` : undefined;
}

function requireSameResult(
  turn: { call: string; arguments: Json; result: JsonObject },
  view: JsonObject,
  { attempt, turns }: Conversation,
  context: ReplayContext,
): void {
  const differences = differencesOf(turn.result, view, context);
  if (differences.length === 0) return;
  const request = { subject: turn.call, arguments: turn.arguments };
  if (JSON.stringify(turn.arguments).includes(REDACTED))
    throw new NoVerdict(`the model passed a secret to ${turn.call}, which the recording does not store`, {
      evidence: describeRequest(request),
      fix: "Add the part of the earlier result that contained the secret to `agent.ignore`. The replay then sends the new value.",
    });
  if (differences.every(({ path }) => mayBeRedactionOf(at(turn.result, ...path), at(view, ...path))))
    throw new NoVerdict(
      `the recording has ${REDACTED} where ${turn.call} now returns text that is not a known secret`,
      {
        evidence: differences.map((each) => describe(each, turn.result, view)).join("\n"),
        fix: "Set the secret that was set when it was recorded, or record it again with --live.",
      },
    );
  const [first, ...more] = new Set(differences.map((each) => describe(each, turn.result, view)));
  const message = `${turn.call} no longer gives what the model saw: ${first}`;
  const { outdated } = context.modelRun;
  const also = outdated ? [`the recording is also outdated: ${outdated}`] : [];
  const evidence = [...more.slice(0, MAX_DIFFERENCES), ...also].join("\n") || undefined;
  const fix = turns.some((each) => "own" in each)
    ? "The driver used tools of its own before this call, which a replay does not repeat. If the result depends on them, do that work in a step."
    : undefined;
  const { server } = attempt.session;
  const { portable, ignore } = context;
  const [expected, actual] = [portable.resultFromRecording(turn.result), view].map((each) =>
    portable.toRecording(withoutVolatile(each, ignore).rest),
  );
  const whole = { path: "result", expected, actual };
  reportTo(
    attempt.call.owner,
    findingOf(agentResultChanged, {
      subject: turn.call,
      message,
      evidence,
      differences: [whole],
      fix,
      request,
      server: server.label,
    }),
  );
  throw new TestFailed(message);
}

/** A location inside the result's data is shown as the JSONPath that `agent.ignore` would need. */
function describe({ message, path }: Mismatch, recorded: JsonObject, view: JsonObject): string {
  const start = dataPathsOf(recorded).find((each) => each.every((key, index) => path[index] === key));
  if (start && at(view, ...start) !== undefined)
    return `${message} (at ${formatPath(["$", ...path.slice(start.length)])})`;
  return `${message} (at ${formatPath(path)})`;
}
