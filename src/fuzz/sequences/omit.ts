import { show } from "../../core/text.js";
import { FUZZ_RULES } from "../../rules/fuzz.js";
import { findingOf } from "../../rules/rule.js";
import type { FuzzCall } from "../actions.js";
import { isSuccess } from "../judges/failure-text.js";
import { type ReplaySession, send } from "../send-call.js";

/** Compares `{}` with no `arguments`. Two calls before and one after rule out a counter, a clock or a toggle as the cause. */
export async function omitArguments(call: FuzzCall, replaySession: ReplaySession): Promise<void> {
  const { name, task } = call.target;
  const [first, second] = [await send(call, replaySession), await send(call, replaySession)];
  if (!isSuccess(first) || !isSuccess(second)) return;
  const bare = await replaySession.fuzzSession.send("tools/call", { name }, { asTask: task });
  if (!bare || (!bare.error && bare.text === first.text)) return;
  const third = await send(call, replaySession);
  if (!isSuccess(third) || !(bare.error || (first.text === second.text && first.text === third.text))) return;
  const details = {
    subject: name,
    message: `the tool works with {}, but without \`arguments\` it returns ${bare.error ? "an error" : "different text"}`,
    variant: bare.error ? "error" : "text",
    evidence: `with {}: ${show(first.text, 200)}\nwithout: ${bare.error?.description ?? show(bare.text, 200)}`,
  };
  replaySession.fuzzSession.report(findingOf(FUZZ_RULES.omittedArguments, details));
}
