import type { Json, JsonObject } from "../core/json.js";
import type { Conversation, RawEntry } from "./conversation.js";
import { jsonIn } from "./model-answer.js";
import type { ModelRun } from "./model-run.js";
import type { Recording } from "./recording.js";
import type { Entry } from "./recording-file.js";
import type { RecordingPlaceholders } from "./recording-placeholders.js";

/** A conversation as it is stored. `offered` is what the server offered at its start. */
export function transcriptOf(
  conversation: Conversation,
  offered: JsonObject,
  portable: RecordingPlaceholders,
  recording: Recording,
) {
  const { turns, stopped, inputTokens, outputTokens } = conversation;
  const digestOf = (tools: JsonObject) => recording.digestOf(portable.toRecording(tools));
  // Only values are redacted, not our own keys, since a short secret may equal one of the keys.
  const storedTurn = (turn: RawEntry) =>
    Object.fromEntries(
      Object.entries(turn).map(([key, part]) => [
        key,
        part && (key === "tools" ? digestOf(part as JsonObject) : storedPart(key, part)),
      ]),
    ) as Entry;
  const storedPart = (key: string, part: Json) =>
    key === "arguments" || key === "result" ? portable.toRecording(part) : `${portable.toRecording(part)}`;
  return { tools: digestOf(offered), turns: turns.map(storedTurn), stopped, inputTokens, outputTokens };
}

/** Attaches the run's conversations and the data of its last answer to the workspace. They are written if its folder is kept. */
export function attachTranscripts({ model, run, transcripts }: ModelRun, { answer, attempt }: Conversation): void {
  const { workspace, project } = attempt.session.environment;
  const output = jsonIn(answer);
  workspace.attachments.set("transcript.json", { model: model.name, run, conversations: transcripts });
  if (output !== undefined) workspace.attachments.set("output.json", { output: project.redactor.value(output) });
}
