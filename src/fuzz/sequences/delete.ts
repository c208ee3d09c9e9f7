import { show } from "../../core/text.js";
import { FUZZ_RULES } from "../../rules/fuzz.js";
import { findingOf } from "../../rules/rule.js";
import type { Delete } from "../actions.js";
import { isSuccess } from "../judges/failure-text.js";
import { CATCH_UP_MS, type ReplaySession, send, shows } from "../send-call.js";
import { differenceBetween, lastingView } from "./lasting-view.js";

/** Deletes a thing, and reads it by its id. A reply that has changed, as with `deleted: true`, has told the model enough. */
export async function readAfterDelete({ call, thing }: Delete, replaySession: ReplaySession): Promise<void> {
  const { fuzzSession, localize } = replaySession;
  const marker = `${localize(thing.marker)}`;
  const before = await send(thing.read, replaySession);
  if (!before || !shows(before, marker) || !isSuccess(await send(call, replaySession))) return;
  const isStillThere = async () => {
    const after = await send(thing.read, replaySession);
    if (after && !shows(after, marker)) fuzzSession.behaviours.add(call.target.name, "deletes");
    // A time of deletion is a change too, although `lastingView` leaves times out.
    const mentions = (text: string) => text.match(/delet|remov|trash|archiv|null/gi)?.length;
    const [old, now] = [before, after].map((reply) => mentions(`${reply?.text} ${JSON.stringify(reply?.data)}`));
    return (
      !!after && shows(after, marker) && old === now && !differenceBetween(lastingView(before), lastingView(after))
    );
  };
  if (!(await isStillThere())) return;
  await fuzzSession.pause(CATCH_UP_MS);
  if (!(await isStillThere())) return;
  const details = {
    subject: call.target.name,
    message: `the call succeeds, but ${thing.read.target.name} still shows the item unchanged`,
    variant: "",
    evidence: show(before.data ?? before.text, 400),
  };
  fuzzSession.report(findingOf(FUZZ_RULES.useAfterDelete, details));
}
