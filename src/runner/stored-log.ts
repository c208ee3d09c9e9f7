import { createReadStream } from "node:fs";
import { finished } from "node:stream/promises";
import { InvalidInput } from "../core/errors.js";
import { type Event, FORMAT_VERSION, type RunStart } from "../core/events.js";
import { at, parseJson, textAt } from "../core/json.js";
import { describeFileError, isSystemError } from "../environment/file-error.js";
import { LineReader } from "../environment/line-reader.js";

/** An event log on the disk. */
export interface StoredLog {
  file: string;
  shown: string;
}

/** Hands over each event in turn, until `take` says "stop". Gives false if the log was cut off inside a line. */
export async function readLog({ file, shown }: StoredLog, take: (event: Event) => unknown): Promise<boolean> {
  const stream = createReadStream(file);
  const broken = (line: number) =>
    new InvalidInput({ message: `${shown}:${line} is not an event`, fix: "The log was changed or damaged." });
  let [number, stopped] = [0, false];
  let unreadable: number | undefined;
  let refusal: InvalidInput | undefined;
  const read = (line: string) => {
    const event = parseJson(line);
    const version = at(event, "formatVersion");
    if (unreadable !== undefined) refusal = broken(unreadable);
    else if (event === undefined) unreadable = number;
    else if (typeof version === "number" && version > FORMAT_VERSION)
      refusal = new InvalidInput({ message: `${shown} has the newer format ${version}`, fix: "Upgrade wiretrial." });
    else if (version !== FORMAT_VERSION || !textAt(event, "type") || typeof at(event, "atMs") !== "number")
      refusal = broken(number);
    else stopped = take(event as unknown as Event) === "stop";
  };
  new LineReader(stream, Number.POSITIVE_INFINITY).listen((line) => {
    number++;
    if (stopped || refusal || line.trim() === "") return;
    try {
      read(line.trimStart());
    } catch {
      // An event that lacks what its type promises.
      refusal = broken(number);
    }
    if (stopped || refusal) stream.destroy();
  });
  await finished(stream).catch((error: unknown) => {
    if (isSystemError(error)) refusal ??= new InvalidInput(`cannot read ${shown}: ${describeFileError(error)}`);
  });
  if (refusal) throw refusal;
  return unreadable === undefined;
}

/** Nothing, if the log was cut off before its first line was whole. */
export async function readStart(log: StoredLog): Promise<RunStart | undefined> {
  let start: RunStart | undefined;
  await readLog(log, (event) => {
    if (event.type === "run-start") start = event;
    return "stop";
  });
  return start;
}
