import { Failed, NoVerdict, Skipped } from "../core/errors.js";
import { at, formatPath, type Json, type JsonObject, objectAt } from "../core/json.js";
import { compareExactly, type Mismatch } from "../core/mismatch.js";
import { REDACTED } from "../core/redactor.js";
import { show, some } from "../core/text.js";
import { agentResultChanged } from "../rules/agent.js";
import { findingOf } from "../rules/rule.js";
import type { Conversation } from "./conversation.js";
import type { Portable } from "./portable.js";
import type { Recording, Transcript } from "./recording.js";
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

/** Says the model's turns again, while its calls go to the real server. `asked` is in its stored form. */
export async function replay(
  transcript: Transcript,
  asked: JsonObject,
  conversation: Conversation,
  context: Replaying,
) {
  const { portable } = context;
  const [change] = compareExactly(transcript.asked, asked);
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

function requireSameTools(digest: string, offered: JsonObject, { recording, portable, ignore }: Replaying): void {
  const [before, now] = [recording.toolsOf(digest), offered].map((each) =>
    portable.stored(withoutVolatile(each, ignore).rest),
  );
  const changes = compareExactly(before ?? null, now).map(({ path: [what, name, part] }) => {
    if (what !== "tools") return "the server's instructions have changed";
    if (part !== undefined) return `the ${part} of ${name} has changed`;
    return `the tool ${name} is ${Object.hasOwn(objectAt(now, "tools"), `${name}`) ? "new" : "gone"}`;
  });
  if (changes.length > 0) throw new Outdated(`since it was recorded, ${some([...new Set(changes)], 3)}`);
}

function requireSameResult(
  turn: { call: string; arguments: Json; result: JsonObject },
  view: JsonObject,
  { attempt }: Conversation,
  { portable, ignore }: Replaying,
): void {
  const before = withoutVolatile(portable.revived(turn.result) as JsonObject, ignore);
  const now = withoutVolatile(view, ignore);
  const differences = compareExactly(portable.stored(before.rest), portable.stored(now.rest));
  if (differences.length === 0) {
    for (const [place, recorded] of withoutVolatile(turn.result, ignore).parts)
      portable.trace(recorded, now.parts.get(place));
    return;
  }
  const sent = `${turn.call} ${show(turn.arguments, 400)}`;
  if (JSON.stringify(turn.arguments).includes(REDACTED))
    throw new NoVerdict(`the model passed a secret to ${turn.call}, which the recording does not hold`, {
      evidence: sent,
      fix: "Name the part of the earlier result that held it in `agent.ignore`, and this run's value is passed on.",
    });
  const [first, ...more] = new Set(differences.map((each) => describe(each, turn.result, view)));
  const message = `${turn.call} no longer gives what the model saw: ${first}`;
  const evidence = more.length > 0 ? some(more, MOST_DIFFERENCES).replaceAll("), expected", ")\nexpected") : undefined;
  const { stage, server } = attempt.session;
  stage.trial.report(
    findingOf(agentResultChanged, { subject: turn.call, message, evidence, sent, server: server.label }),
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
