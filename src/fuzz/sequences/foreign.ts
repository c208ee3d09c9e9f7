import { show } from "../../core/text.js";
import { FUZZ_RULES } from "../../rules/fuzz.js";
import { findingOf } from "../../rules/rule.js";
import type { ForeignCall } from "../actions.js";
import { isSuccess } from "../judges/failure-text.js";
import { type ReplaySession, send, shows } from "../send-call.js";
import { differenceBetween, lastingView } from "./lasting-view.js";

/** Lets one caller read or change a thing of another's. If its own lists show the thing, the two share it on purpose. */
export async function callAsStranger({ call, thing, lists }: ForeignCall, replaySession: ReplaySession): Promise<void> {
  const marker = `${replaySession.localize(thing.marker)}`;
  for (const list of lists) {
    const [own, other] = [await send(list, replaySession), await send({ ...list, as: call.as }, replaySession)];
    if (!shows(own, marker) || !other || shows(other, marker)) return;
  }
  const before = await send(thing.read, replaySession);
  const reply = await send(call, replaySession);
  if (!before || !shows(before, marker) || !isSuccess(reply)) return;
  const reads = call.target.effect === "reads";
  if (reads ? !shows(reply, marker) : !(await hasChanged())) return;
  const listers = [...new Set(lists.map(({ target }) => target.name))].join(" or ");
  const details = {
    subject: call.target.name,
    message: `${call.as} ${reads ? "reads" : "changes"} an item that ${thing.write.as} created, although ${listers} does not show it to ${call.as}`,
    variant: "",
    evidence: `a success: ${show(reply.data ?? reply.text, 400)}`,
  };
  replaySession.fuzzSession.report(findingOf(FUZZ_RULES.foreignAccess, details));

  /** A reader that counts its calls shows a change every time. */
  async function hasChanged(): Promise<boolean> {
    const [after, again] = [await send(thing.read, replaySession), await send(thing.read, replaySession)];
    if (!before || !after || !again) return false;
    const view = lastingView(after);
    return !!differenceBetween(lastingView(before), view) && !differenceBetween(view, lastingView(again));
  }
}
