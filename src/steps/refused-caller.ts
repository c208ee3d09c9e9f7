import type { AuthRefused } from "../connection/http-refusals.js";
import type { JsonObject } from "../core/json.js";
import { show } from "../core/text.js";
import { type Observation, observeData } from "../expectations/observation.js";
import { requestWithoutHandshake } from "../server/request-without-handshake.js";
import { whyUnlisted } from "./check-listed.js";
import { filledCallerOf } from "./connection-of.js";
import { requestOfStep } from "./request-of.js";
import type { Attempt } from "./step.js";

/**
 * The outcome of a step whose caller is rejected at the handshake. If the step expects that, its own request is sent all the
 * same, since a server may guard only the handshake.
 */
export async function observeRefusal(refusal: AuthRefused, fields: JsonObject, attempt: Attempt): Promise<Observation> {
  const { step, as, session, call, unmet } = attempt;
  const observation = observeData(refusal.reply);
  const request = requestOfStep(step.kind, fields);
  if (!request || as === undefined || attempt.judge(observation).length > 0) return observation;
  const caller = await filledCallerOf(as, attempt);
  const { result } = (await requestWithoutHandshake(session.server, caller, request, call.owner)) ?? {};
  if (result && result.isError !== true)
    unmet.push({
      at: ["expect"],
      message: `the server rejects this caller's handshake, but serves its ${request.method} without a handshake`,
      evidence: `received ${show(result, 400)}`,
      fix: "Check the credential on every request. `wiretrial auth` tries each method.",
    });
  return { ...observation, unlisted: fields.unlisted ? undefined : await whyUnlisted(request, attempt) };
}
