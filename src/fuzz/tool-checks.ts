import { at, isObject, partsOf } from "../core/json.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import type { ActionRecorder } from "./action-recorder.js";
import { type FuzzCall, scalarsIn } from "./actions.js";
import { deletes } from "./fuzzed-tools.js";
import { partsIn } from "./input/argument-slot.js";
import { RUNES, withLongText } from "./input/long-text.js";
import { isSuccess } from "./judges/failure-text.js";
import { callsAbout, namingParts } from "./marked-calls.js";
import { shows } from "./send-call.js";
import type { ToolFuzzer } from "./tool-fuzzer.js";

// Checks that start from one call that works.

const MAX_READS = 12;
const MAX_OPTIONS = 4;
/** Readers of what has happened, and not of what there is. A second call rightly shows in them. */
const SHOWS_HISTORY =
  /^(log|history|audit|stat|statistic|metric|usage|event|activity|version|revision|quota|journal|rate|did)$/;
/** The first comes while a quick tool runs, and the second once a slow one has begun to wait. */
const ABORT_AFTER_MS = [2, 25];

/** The calls that may show what a write has done: each reader as it first worked, and asked for what the write names. */
function readsAfter(write: FuzzCall, readers: ToolFuzzer[], recorder: ActionRecorder) {
  const named = namingParts(write).map(({ value }) => value as string | number);
  const ids = [...new Set([...recorder.pool.namesFirstSeenIn(write), ...named])].slice(0, 2);
  const all = [
    ...ids.flatMap((id) => readers.flatMap((run) => callsAbout(run, id, recorder).map((call) => ({ run, call })))),
    ...readers.flatMap((run) =>
      run.working.slice(0, 1).map((call) => ({ run, call: recorder.callOf(run.target, call.arguments) })),
    ),
  ];
  const seen = new Set<string>();
  const distinct = all.filter(
    ({ call }) => seen.size < seen.add(call.target.name + canonicalJson(call.arguments)).size,
  );
  // The readers that need no id come last, and must not be the ones that are cut.
  return distinct.length > MAX_READS
    ? [...distinct.slice(0, MAX_READS / 2), ...distinct.slice(-MAX_READS / 2)]
    : distinct;
}

/** Repeats the first call that worked, and one with every optional argument. Returns whether there was a reader to watch. */
export async function repeatWrite(run: ToolFuzzer, readers: ToolFuzzer[], recorder: ActionRecorder): Promise<boolean> {
  const ofState = readers.filter(({ target }) => !target.topic.some((word) => SHOWS_HISTORY.test(word)));
  const first = run.working.find((call) => scalarsIn(call.arguments).length > 0) ?? run.working[0];
  if (!first) return false;
  const drawn = run.draw("full");
  const fullest = isObject(drawn) && recorder.allowedCall(run.target, { ...drawn, ...first.arguments });
  const isFuller = fullest && Object.keys(fullest.arguments).length > Object.keys(first.arguments).length;
  const reads = readsAfter(first, ofState, recorder).map(({ call }) => call);
  if (reads.length === 0) return false;
  for (const call of [recorder.callOf(run.target, first.arguments), ...(isFuller ? [fullest] : [])])
    await run.play({ kind: "repeat", call, reads });
  return true;
}

/** Sends one long text, in the first argument that takes it, and reads it back if the tool may have stored it. */
export async function sendLongText(run: ToolFuzzer, readers: ToolFuzzer[], recorder: ActionRecorder): Promise<void> {
  const { target } = run;
  const overHttp = recorder.fuzzSession.transport !== "stdio";
  const bases = [run.renewedArguments(), run.draw("full")].filter(isObject);
  const [args] = bases.flatMap((base) => withLongText(target.root, base, overHttp));
  const call = args && recorder.allowedCall(target, args);
  if (!call || !isSuccess(await run.play(call)) || target.effect === "reads" || deletes(target)) return;
  for (const read of readsAfter(call, readers, recorder)) {
    if (!shows(await read.run.play(read.call), RUNES)) continue;
    for (const other of withEachOption(read.run, read.call, recorder)) await read.run.play(other);
  }
}

/** An optional argument, such as a number of lines, often makes a reader take another way to the same text. */
function withEachOption(run: ToolFuzzer, call: FuzzCall, recorder: ActionRecorder): FuzzCall[] {
  return partsOf(run.draw("full"))
    .filter(([key]) => at(call.arguments, key) === undefined)
    .slice(0, MAX_OPTIONS)
    .flatMap(([key, value]) => recorder.allowedCall(call.target, { ...call.arguments, [key]: value }) ?? []);
}

/** Cancels a call in flight. Over HTTP, it also drops the connection of one. */
export async function abortCalls(run: ToolFuzzer, recorder: ActionRecorder): Promise<void> {
  const { target } = run;
  const waits = (call: FuzzCall) =>
    partsIn(target.root, call.arguments).some(({ slot, value }) => slot.role === "duration" && Number(value) > 0);
  const slow = run.working.find(waits);
  for (const how of recorder.fuzzSession.abortWays)
    for (const afterMs of ABORT_AFTER_MS) {
      const args = slow?.arguments ?? run.renewedArguments();
      const call = args && recorder.allowedCall(target, args);
      if (call) await run.play({ kind: "abort", call, how, afterMs });
    }
}
