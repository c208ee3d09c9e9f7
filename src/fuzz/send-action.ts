import type { Observation } from "../expectations/observation.js";
import type { FuzzAction } from "./actions.js";
import { callAndJudge, type ReplaySession } from "./send-call.js";
import { abortCall } from "./sequences/abort.js";
import { readAfterDelete } from "./sequences/delete.js";
import { callAsStranger } from "./sequences/foreign.js";
import { omitArguments } from "./sequences/omit.js";
import { callDuringOutage } from "./sequences/outage.js";
import { race } from "./sequences/race.js";
import { repeatCall } from "./sequences/repeat.js";

/** Plays an action, and reports its findings to the session. Returns its one reply, or the refusal that kept a race from starting. */
export async function play(action: FuzzAction, replaySession: ReplaySession): Promise<Observation | undefined> {
  const { fuzzSession } = replaySession;
  switch (action.kind) {
    case "call":
      return callAndJudge(action, replaySession);
    case "request":
      return fuzzSession.send(action.method, action.params);
    case "step":
      return action.step.run(fuzzSession.session, action.vars);
    case "omit":
      return void (await omitArguments(action.call, replaySession));
    case "race":
      return race(action, replaySession);
    case "repeat":
      return void (await repeatCall(action, replaySession));
    case "delete":
      return void (await readAfterDelete(action, replaySession));
    case "foreign":
      return void (await callAsStranger(action, replaySession));
    case "outage":
      return void (await callDuringOutage(action, replaySession));
    case "abort":
      return void (await abortCall(action, replaySession));
  }
}
