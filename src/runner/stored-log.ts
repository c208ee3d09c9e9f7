import { createReadStream } from "node:fs";
import { finished } from "node:stream/promises";
import { InvalidInput } from "../core/errors.js";
import { type Event, FORMAT_VERSION, type RunStart } from "../core/events.js";
import { refuseNewer } from "../core/format-version.js";
import { at, type Json, parseJson, textAt } from "../core/json.js";
import { describeFileError, isSystemError } from "../environment/file-error.js";
import { LineReader } from "../environment/line-reader.js";

/** An event log on the disk. */
export interface StoredLog {
  file: string;
  shown: string;
}

const isEvent = (value: Json) =>
  at(value, "formatVersion") === FORMAT_VERSION && textAt(value, "type") && typeof at(value, "atMs") === "number";

/** Passes each event to `take`, until that returns "stop". Returns false if the log ends in the middle of a line. */
export async function readLog({ file, shown }: StoredLog, take: (event: Event) => unknown): Promise<boolean> {
  const stream = createReadStream(file);
  const broken = (line: number) =>
    new InvalidInput({
      message: `${shown}:${line} is not an event`,
      fix: "The log was changed or damaged. Run the tests again.",
    });
  let [number, stopped] = [0, false];
  let unreadable: number | undefined;
  let refusal: InvalidInput | undefined;
  const read = (line: string) => {
    if (unreadable !== undefined) throw broken(unreadable);
    const event = parseJson(line);
    refuseNewer(event, shown);
    if (event === undefined) unreadable = number;
    else if (isEvent(event)) stopped = take(event as unknown as Event) === "stop";
    else throw broken(number);
  };
  new LineReader(stream, Number.POSITIVE_INFINITY).listen((line) => {
    number++;
    if (stopped || refusal || line.trim() === "") return;
    try {
      read(line.trimStart());
    } catch (error) {
      // Any other error means that the event lacks a field that its type requires.
      refusal = error instanceof InvalidInput ? error : broken(number);
    }
    if (stopped || refusal) stream.destroy();
  });
  await finished(stream).catch((error: unknown) => {
    if (isSystemError(error)) refusal ??= new InvalidInput(`cannot read ${shown}: ${describeFileError(error)}`);
  });
  if (refusal) throw refusal;
  return unreadable === undefined;
}

/** Returns undefined if the log ends before its first line is complete. */
export async function readStart(log: StoredLog): Promise<RunStart | undefined> {
  let start: RunStart | undefined;
  await readLog(log, (event) => {
    if (event.type === "run-start") start = event;
    return "stop";
  });
  return start;
}
