import { clip, count } from "../../core/text.js";
import type { Observation } from "../../expectations/observation.js";
import { FUZZ_RULES } from "../../rules/fuzz.js";
import { findingOf } from "../../rules/rule.js";
import type { FuzzCall, MarkedWrite, Race } from "../actions.js";
import { errorText, isSuccess } from "../judges/failure-text.js";
import { CATCH_UP_MS, type ReplaySession, send, shows } from "../send-call.js";
import { changesBetween, type WorkspaceState } from "../workspace-state.js";

/** The variant of a race after which nothing can be read back. It counts only if the same writes do no harm one by one. */
export const DAMAGED_STORE = "damaged store";

/** Sends writes at once, and looks for each one that succeeded. If none did, it returns the first refusal. */
export async function race(action: Race, replaySession: ReplaySession): Promise<Observation | undefined> {
  const { fuzzSession } = replaySession;
  const { markedWrites, later } = action;
  const before = fuzzSession.readWorkspace();
  const replies = await sendWrites(action, replaySession);
  // A server may refuse a write that meets another, but it must keep those that it accepts.
  const accepted = markedWrites.filter((_, index) => isSuccess(replies[index]));
  if (accepted.length === 0) return replies[0];
  if ((await unseen(accepted, replaySession)).length === 0) return undefined;
  if (!replaySession.isShrinking) await fuzzSession.pause(CATCH_UP_MS);
  // No pause is long enough on every machine, but a store that shows a later write has caught up with the earlier ones.
  const details = (await isStored(later, replaySession))
    ? await findLoss(accepted, markedWrites.length, replaySession)
    : await findDamage(accepted, action, before, replaySession);
  if (details) fuzzSession.report(findingOf(FUZZ_RULES.lostUpdate, { subject: later.write.target.name, ...details }));
  return undefined;
}

async function sendWrites({ markedWrites, oneByOne }: Race, replaySession: ReplaySession) {
  if (!oneByOne) return Promise.all(markedWrites.map(({ write }) => send(write, replaySession)));
  const replies: (Observation | undefined)[] = [];
  for (const { write } of markedWrites) replies.push(await send(write, replaySession));
  return replies;
}

async function findLoss(accepted: MarkedWrite[], sent: number, replaySession: ReplaySession) {
  const lost = await unseen(accepted, replaySession);
  const [first] = lost;
  if (!first) return undefined;
  // Resend one by one. If the writes just replace each other, or the reader shows one page, they still do not all show.
  for (const { write } of lost) if (!isSuccess(await send(write, replaySession))) return undefined;
  if ((await unseen(accepted, replaySession)).length > 0) return undefined;
  const successes =
    accepted.length === sent
      ? `${count(sent, "call")} sent at once all succeed`
      : `${accepted.length} of ${count(sent, "call")} sent at once succeed`;
  return {
    message: `${successes}, but ${first.read.target.name} then shows only ${accepted.length - lost.length} of them`,
    variant: "",
    evidence: "sent again one by one, the missing writes all show",
  };
}

/** Two writes to one file can leave it half of each. Unlike a rate limit, that is still there when the server starts again. */
async function findDamage(
  [first]: MarkedWrite[],
  { markedWrites, later }: Race,
  before: WorkspaceState,
  replaySession: ReplaySession,
) {
  const { fuzzSession } = replaySession;
  const readError = async () => {
    const reply = first && (await send(first.read, replaySession));
    return reply && !isSuccess(reply) ? errorText(reply) : undefined;
  };
  if (fuzzSession.lost || (await readError()) === undefined) return undefined;
  if (changesBetween(before, fuzzSession.readWorkspace(), await fuzzSession.logFiles()).length === 0) return undefined;
  await fuzzSession.restart();
  const error = (await isStored(later, replaySession)) ? undefined : await readError();
  if (error === undefined) return undefined;
  return {
    message: `after ${count(markedWrites.length, "call")} sent at once, ${later.read.target.name} fails, even when the server has been started again`,
    variant: DAMAGED_STORE,
    evidence: clip(error, 400),
  };
}

async function isStored(markedWrite: MarkedWrite, replaySession: ReplaySession): Promise<boolean> {
  if (!isSuccess(await send(markedWrite.write, replaySession))) return false;
  const isShown = async () => (await unseen([markedWrite], replaySession)).length === 0;
  if (await isShown()) return true;
  await replaySession.fuzzSession.pause(CATCH_UP_MS);
  return isShown();
}

async function unseen(markedWrites: MarkedWrite[], replaySession: ReplaySession): Promise<MarkedWrite[]> {
  const replies = new Map<FuzzCall, Observation | undefined>();
  for (const { read } of markedWrites) if (!replies.has(read)) replies.set(read, await send(read, replaySession));
  return markedWrites.filter(({ read, marker }) => !shows(replies.get(read), `${replaySession.localize(marker)}`));
}
