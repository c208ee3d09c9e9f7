import { placeWithoutFile } from "../../config/files/located-value.js";
import type { Config } from "../../config/schema.js";
import { mergeLayers } from "../../config/settings.js";
import { literal } from "../../config/variable-syntax.js";
import { show } from "../../core/text.js";
import type { Observation } from "../../expectations/observation.js";
import { wordsIn } from "../../protocol/split-words.js";
import { WRITING_METHODS } from "../../rules/backends.js";
import { FUZZ_RULES } from "../../rules/fuzz.js";
import { findingOf } from "../../rules/rule.js";
import type { Outage } from "../actions.js";
import { FAILURE_MARKER, failingBackends } from "../api-failures.js";
import type { Verdict } from "../judges/exchange.js";
import { isSuccess } from "../judges/failure-text.js";
import { hiddenFailure } from "../judges/internal-error.js";
import { type ReplaySession, send, shows } from "../send-call.js";

/** If the server is still retrying after this long, the API works again. So long pauses are not taken for a hang. */
const OUTAGE_MS = 3000;
/** Tools whose job is to say whether the API works. */
const CHECKS_API = /^(health|healthcheck|ping|diagnose|diagnostic|connectivity|verify|validate|test)$/;

const SAYS_CACHED = /stale|cache|fallback/i;

/** Makes a call while its API fails. The watched rules report a crash, a hang or a leaked secret. */
export async function callDuringOutage(outage: Outage, replaySession: ReplaySession): Promise<void> {
  const { call, failure } = outage;
  const { fuzzSession } = replaySession;
  const { reply, failedToTheEnd, askedElsewhere } = await sendDuring(outage, replaySession);
  if (!reply) return;
  const about = {
    subject: call.target.name,
    variant: "",
    evidence: reply.error?.description ?? `a success: ${show(reply.text || reply.data, 400)}`,
  };
  const hidden = hiddenFailure({ call, reply, text: reply.text });
  if (hidden) fuzzSession.report(findingOf(FUZZ_RULES.internalError, { ...about, ...hidden }));
  const verdict = reply.error || !failedToTheEnd ? undefined : await judgeSuccess(outage, reply, replaySession);
  if (!verdict) return;
  // A tool may fall back on another source, or on its cache, and then its data is real.
  const mayHaveFallback =
    isSuccess(reply) && (askedElsewhere || SAYS_CACHED.test(reply.text + JSON.stringify(reply.data)));
  const doubt = mayHaveFallback && !shows(reply, FAILURE_MARKER) ? "warning" : verdict.severity;
  const severity = wordsIn(call.target.name).some((word) => CHECKS_API.test(word)) ? "note" : doubt;
  const message = `the API ${failure}, and ${verdict.message}`;
  fuzzSession.report(findingOf(FUZZ_RULES.errorAsSuccess, { ...about, message, severity }));
}

/** `failedToTheEnd` is false if the server answered from a cache, or kept trying until the API worked again. */
async function sendDuring({ call, failure, endpoints }: Outage, replaySession: ReplaySession) {
  const { backends, environment } = replaySession.fuzzSession.session;
  const { settings, variables, project } = environment;
  const values = {
    backends: failingBackends(endpoints, failure, (path) => literal(`${replaySession.localize(path)}`)),
  };
  const layer = { values: values as Config, folder: project.root, place: placeWithoutFile(values, () => "fuzz") };
  const failing = mergeLayers([...settings.layers, layer]);
  const stubs = [...failing.backends.values()]
    .flatMap((backend) => backend.stubs)
    .filter(({ place }) => place.source === layer.place.source);
  const { received } = backends.traffic;
  const requestsBefore = received.length;
  let requestsAtRecovery: number | undefined;
  await backends.use(failing, variables);
  const recovery = setInterval(() => {
    const sent = received.slice(requestsBefore);
    const isRetrying = new Set(sent.map(({ request }) => request.method + request.path)).size < sent.length;
    if (!isRetrying) return;
    requestsAtRecovery ??= received.length;
    void backends.use(settings, variables);
  }, OUTAGE_MS);
  try {
    const reply = await send(call, replaySession);
    const recovered = received.length > (requestsAtRecovery ?? Infinity);
    const isFailing = ({ backend, request }: (typeof received)[number]) =>
      endpoints.some(
        (each) => each.backend === backend && each.method === request.method && each.path === request.path,
      );
    const askedElsewhere = !received.slice(requestsBefore).every(isFailing);
    return { reply, askedElsewhere, failedToTheEnd: stubs.some((stub) => backends.wasUsed(stub)) && !recovered };
  } finally {
    clearInterval(recovery);
    await backends.use(settings, variables);
  }
}

/** A success is no fault if the tool did not need the request that failed, as with telemetry or an optional detail. */
async function judgeSuccess(outage: Outage, reply: Observation, replaySession: ReplaySession): Promise<Verdict> {
  const { call, failure, endpoints, partial } = outage;
  if (!isSuccess(reply)) return { message: "the reply reports a failure, but lacks `isError`" };
  if (partial) return undefined;
  const isHtml = failure === "answers with HTML";
  if (!isHtml && shows(reply, FAILURE_MARKER)) return { message: "the tool passes its error on as a success" };
  const [usual, again] = [await send(call, replaySession), await send(call, replaySession)];
  if (!isSuccess(usual)) return undefined;
  const isSame = (other: Observation | undefined) =>
    other?.text === usual.text && JSON.stringify(other.data) === JSON.stringify(usual.data);
  const message = "the tool still returns a success";
  // The status is 200, so a tool that reads pages, or no body at all, is right to go on.
  if (isHtml)
    return usual.data !== undefined && !isSame(reply) && isSame(again) ? { message, severity: "warning" } : undefined;
  if (!isSame(reply)) return { message, severity: isSame(again) ? undefined : "warning" };
  const methods = call.target.effect === "reads" ? [] : endpoints.map(({ method }) => method);
  if (methods.some((method) => WRITING_METHODS.includes(method))) return { message };
  return methods.includes("POST") ? { message, severity: "warning" } : undefined;
}
