import type { ActionRecorder } from "./action-recorder.js";
import type { MarkedWrite } from "./actions.js";
import { isSuccess } from "./judges/failure-text.js";
import { type MarkableCall, marked, textParts, writePatterns } from "./marked-calls.js";
import { shows } from "./send-call.js";
import type { ToolFuzzer } from "./tool-fuzzer.js";

const CONCURRENT_WRITES = 8;
const MAX_WRITES_TRIED = 6;
const MAX_READS_TRIED = 40;

/** Searches for a write whose effect some reader shows. Gives a function that sends many at once, and says if that drew a fault. */
export async function findRace(writer: ToolFuzzer, readers: ToolFuzzer[], recorder: ActionRecorder) {
  const reads = readers.flatMap(readPatterns).sort((a, b) => a.places.length - b.places.length);
  for (const write of writePatterns(writer).slice(0, MAX_WRITES_TRIED)) {
    const read = await findRead(write, reads.slice(0, MAX_READS_TRIED), recorder);
    if (!read) continue;
    recorder.fuzzSession.behaviours.add(writer.target.name, "stores");
    return (rounds: number) => raceWrites(write, read, rounds, recorder);
  }
  return undefined;
}

async function raceWrites(write: MarkableCall, read: MarkableCall, rounds: number, recorder: ActionRecorder) {
  const faultsBefore = recorder.faults.size;
  for (let round = 0; round < rounds && recorder.faults.size === faultsBefore; round++) {
    const [later, ...markedWrites] = Array.from({ length: CONCURRENT_WRITES + 1 }, recorder.newMarker).flatMap(
      (marker): MarkedWrite | [] => {
        const [written, seen] = [marked(write, marker, recorder), marked(read, marker, recorder)];
        return written && seen ? { marker, write: written, read: seen } : [];
      },
    );
    if (later) await write.run.play({ kind: "race", markedWrites, all: markedWrites, later });
  }
  return recorder.faults.size > faultsBefore;
}

async function findRead(write: MarkableCall, reads: MarkableCall[], recorder: ActionRecorder) {
  const attempt = (pattern: MarkableCall, marker: string) => {
    const call = marked(pattern, marker, recorder);
    return call && pattern.run.play(call);
  };
  // A second write distinguishes a tool that adds from one that replaces.
  const [marker, second, unwritten] = [recorder.newMarker(), recorder.newMarker(), recorder.newMarker()];
  if (!isSuccess(await attempt(write, marker)) || !isSuccess(await attempt(write, second))) return undefined;
  for (const read of reads) {
    if (!shows(await attempt(read, marker), marker)) continue;
    // A reader that echoes its input shows any marker, even one that was never written.
    if (read.places.length === 0 || !shows(await attempt(read, unwritten), unwritten)) return read;
  }
  return undefined;
}

/** A read may list everything, or take the marker as the name of what to get. */
function readPatterns(run: ToolFuzzer): MarkableCall[] {
  const [first] = run.working;
  const keyed = run.working.find((call) => textParts(call).length > 0);
  const byName = keyed ? textParts(keyed).map(({ path }) => ({ run, call: keyed, places: [path] })) : [];
  return [...(first ? [{ run, call: first, places: [] }] : []), ...byName.slice(0, 2)];
}
