import { Failed, NoVerdict, Skipped } from "../core/errors.js";
import { at, formatPath, type Json, type JsonObject, objectAt } from "../core/json.js";
import { compareExactly, type Mismatch } from "../core/mismatch.js";
import { mayBeRedactionOf, REDACTED } from "../core/redactor.js";
import { show, some } from "../core/text.js";
import { agentResultChanged } from "../rules/agent.js";
import { findingOf } from "../rules/rule.js";
import type { Conversation } from "./conversation.js";
import type { Portable } from "./portable.js";
import type { Recording } from "./recording.js";
import type { Transcript } from "./recording-file.js";
import { viewOf } from "./results.js";
import { dataPathsOf, withoutVolatile } from "./volatile.js";

const MOST_DIFFERENCES = 10;

/** The recording is not of this test as it is now, so there is no verdict. The message says what changed. */
export class Outdated extends Skipped {}

export interface Replaying {
  recording: Recording;
  portable: Portable;
  ignore: string[];
}

/** Says the model's turns again, while its calls go to the real server. */
export async function replay(
  transcript: Transcript,
  asked: JsonObject,
  conversation: Conversation,
  context: Replaying,
) {
  const { portable } = context;
  const [change] = differencesOf(transcript.asked, asked, context);
  if (change) throw new Outdated(`${nameOfSetting(`${change.path[0]}`)} has changed since it was recorded`);
  let tools = transcript.tools;
  requireSameTools(tools, await conversation.offered(), context);
  for (const turn of transcript.turns) {
    if ("reply" in turn) conversation.say("reply", portable.revivedText(turn.reply));
    else if ("reasoning" in turn) conversation.say("reasoning", portable.revivedText(turn.reasoning));
    else if ("own" in turn) conversation.usedOwn(turn.own, portable.revived(turn.arguments));
    else if ("refused" in turn) conversation.refuse(turn.call, portable.revived(turn.arguments), turn.refused);
    else {
      const args = portable.revived(turn.arguments);
      const view = viewOf(await conversation.call(turn.call, args));
      requireSameResult({ ...turn, arguments: args }, view, conversation, context);
      if (turn.withheld) conversation.withhold(turn.call, turn.withheld);
      tools = turn.tools ?? tools;
      requireSameTools(tools, await conversation.offered(), context);
    }
  }
  const { stopped, inputTokens, outputTokens } = transcript;
  Object.assign(conversation, { stopped, inputTokens, outputTokens });
}

function nameOfSetting(key: string): string {
  return { prompt: "the prompt", output: "the output schema" }[key] ?? `agent.${key}`;
}

/** How a value differs from its recording, apart from its volatile parts. If it does not, those parts are traced. */
function differencesOf(recorded: JsonObject, actual: JsonObject, { portable, ignore }: Replaying): Mismatch[] {
  const now = withoutVolatile(actual, ignore);
  const before = portable.stored(withoutVolatile(portable.revived(recorded) as JsonObject, ignore).rest);
  const after = portable.stored(now.rest);
  // What counted as a secret when it was recorded may be unknown here.
  const differences = compareExactly(before, after).filter(
    ({ path }) => !mayBeRedactionOf(at(before, ...path), at(after, ...path)),
  );
  if (differences.length === 0)
    for (const [place, part] of withoutVolatile(recorded, ignore).parts) portable.trace(part, now.parts.get(place));
  return differences;
}

function requireSameTools(digest: string, offered: JsonObject, context: Replaying): void {
  const changes = differencesOf(context.recording.toolsOf(digest), offered, context).map(
    ({ path: [what, name, part] }) => {
      if (what !== "tools") return "the server's instructions have changed";
      if (part !== undefined) return `the ${part} of ${name} has changed`;
      return `the tool ${name} is ${Object.hasOwn(objectAt(offered, "tools"), `${name}`) ? "new" : "gone"}`;
    },
  );
  if (changes.length > 0) throw new Outdated(`since it was recorded, ${some([...new Set(changes)], 3)}`);
}

function requireSameResult(
  turn: { call: string; arguments: Json; result: JsonObject },
  view: JsonObject,
  { attempt, turns }: Conversation,
  context: Replaying,
): void {
  const differences = differencesOf(turn.result, view, context);
  if (differences.length === 0) return;
  const sent = `${turn.call} ${show(turn.arguments, 400)}`;
  if (JSON.stringify(turn.arguments).includes(REDACTED))
    throw new NoVerdict(`the model passed a secret to ${turn.call}, which the recording does not hold`, {
      evidence: sent,
      fix: "Name the part of the earlier result that held it in `agent.ignore`, and this run's value is passed on.",
    });
  const [first, ...more] = new Set(differences.map((each) => describe(each, turn.result, view)));
  const message = `${turn.call} no longer gives what the model saw: ${first}`;
  const evidence = more.slice(0, MOST_DIFFERENCES).join("\n") || undefined;
  const fix = turns.some((each) => "own" in each)
    ? "The driver used tools of its own before this call, which a replay does not repeat. If the result depends on them, do that work in a step."
    : undefined;
  const { stage, server } = attempt.session;
  stage.trial.report(
    findingOf(agentResultChanged, { subject: turn.call, message, evidence, fix, sent, server: server.label }),
  );
  throw new Failed(message);
}

/** A place in data is given as the JSONPath that would ignore it. */
function describe({ message, path }: Mismatch, recorded: JsonObject, view: JsonObject): string {
  const start = dataPathsOf(recorded).find((each) => each.every((key, index) => path[index] === key));
  if (start && at(view, ...start) !== undefined)
    return `${message} (at ${formatPath(["$", ...path.slice(start.length)])})`;
  return `${message} (at ${formatPath(path)})`;
}
