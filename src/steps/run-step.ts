import { z } from "zod";
import type { CallerChoice } from "../config/caller-settings.js";
import { callerChoiceSchema } from "../config/caller-settings.js";
import { DEFAULT_TIMEOUT } from "../config/settings.js";
import { inputErrorsOf } from "../config/validate.js";
import type { Expectation } from "../config/validate-expectation.js";
import { expectationErrors } from "../config/validate-expectation.js";
import { hasVariables } from "../config/variable-syntax.js";
import type { Variables } from "../config/variables.js";
import type { Connection } from "../connection/connection.js";
import { AuthRefused } from "../connection/http-refusals.js";
import { Deadline } from "../core/deadline.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import type { Outcome } from "../core/events.js";
import type { Finding, StepRequest } from "../core/finding.js";
import { describeRequest } from "../core/finding.js";
import type { Json, JsonObject } from "../core/json.js";
import { errorsBelow } from "../core/match.js";
import type { Owner } from "../core/request-owner.js";
import { clip, count } from "../core/text.js";
import { judgeAssertions } from "../expectations/assertions.js";
import { takeCaptures } from "../expectations/capture.js";
import type { JudgeOptions } from "../expectations/judge.js";
import { judge, markErrors } from "../expectations/judge.js";
import { namesStatus } from "../expectations/judge-outcome.js";
import type { Observation, UnmetExpectation } from "../expectations/observation.js";
import { waitForDelay } from "../server/session.js";
import { cancellationOf, settleCancellation } from "./cancellation.js";
import { connectionOf, nameOfCaller, senderOf } from "./connection-of.js";
import { isAsk } from "./kinds/ask.js";
import { observeRefusal } from "./refused-caller.js";
import type { Attempt, Step } from "./step.js";
import { templatesOf } from "./step.js";
import type { TestContext } from "./test-context.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

/** A step with its variables filled in. */
interface FilledStep {
  step: Step;
  fields: JsonObject;
  expect: Expectation;
  as?: CallerChoice;
}

/** Runs a step and judges it. If the step fails, throws `TestFailed` with the findings, for the caller to report. */
export async function runStep(step: Step, outer: TestContext): Promise<Observation> {
  const context = step.vars
    ? { ...outer, variables: outer.variables.with({ ...outer.variables.vars, ...step.vars }) }
    : outer;
  context.owner.signal.throwIfAborted();
  const { environment, scope } = context.session;
  let place = step.place;
  try {
    const variable = hasVariables(templatesOf(step));
    if (variable) await environment.prepare(templatesOf(step));
    const filled = fillIn(step, context.variables, variable);
    filled.as = senderOf(step, filled.as, context.session);
    place = step.place.below(step.kind.key);
    const request = step.kind.onlyReads ? undefined : requestShown(filled);
    const { test, signal, sink } = context.owner;
    const owner = { test, signal, sink, step: () => ({ step: step.label, request, location: place.locate() }) };
    return await scope.during(owner, () => poll(filled, owner, context));
  } catch (error) {
    if (!(error instanceof NoVerdict) || error.detail.location) throw error;
    throw new NoVerdict(error.message, { ...error.detail, location: place.locate() });
  }
}

function requestShown({ step, fields, as }: FilledStep): StepRequest {
  const request = step.kind.describe(fields);
  return as === undefined ? request : { ...request, as: nameOfCaller(as) };
}

/** Tries a step until it passes, or until the time of its `poll` is up. */
async function poll(filled: FilledStep, owner: Owner, context: TestContext): Promise<Observation> {
  const { step, as } = filled;
  const { test, session, variables } = context;
  const connection = step.kind.uses && (await connectionOf(as, context, as ? owner : context.owner));
  if (connection && context.concurrent) await session.server.allConnected();
  const polling = new Deadline(step.poll ? variables.duration(step.poll) : 0, owner.signal);
  const faultsBefore = test.faults.length;
  const request = requestShown(filled);
  let [tries, status]: [number, Outcome] = [0, "errored"];
  let unmet: UnmetExpectation[] = [];
  let output: string | undefined;
  try {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
      unmet = [];
      tries++;
      const observation = await tryOnce(filled, { owner, connection, unmet }, context);
      // What a step captures is often a token.
      output = step.capture ? undefined : observation.output;
      if (unmet.length === 0) {
        status = test.faults.length > faultsBefore ? "failed" : "passed";
        return observation;
      }
      if (polling.passed) throw new TestFailed(`${unmet[0]?.message}`);
      await polling.pause(pause);
    }
  } catch (error) {
    if (!(error instanceof TestFailed)) throw error;
    status = "failed";
    if (unmet.length + error.findings.length + test.faults.length === 0)
      unmet.push({ at: [step.kind.key], message: error.message });
    const polled = tries > 1 ? `, after ${count(tries, "try", "tries")} in ${step.poll}` : "";
    const findings = unmet.map((failure) => ({
      ...owner.step?.(),
      ...findingOfUnmet(failure, step, request.subject, polled),
    }));
    throw new TestFailed(error.message, [...error.findings, ...findings]);
  } finally {
    const [sent, durationMs] = [clip(describeRequest(request), 200), Math.round(polling.elapsedMs)];
    const suite = context.isHook ? session.environment.suite : undefined;
    session.scope.record(
      { type: "step", step: step.label ?? "step", kind: step.kind.key, sent, status, durationMs, tries, output, suite },
      owner,
    );
  }
}

function findingOfUnmet(
  { at, onKey, message, ...rest }: UnmetExpectation,
  { place, kind }: Step,
  subject: string,
  polled: string,
): Finding {
  const located = place.below(...at);
  const location = (at.length === 1 && located.value === undefined ? place.below(kind.key) : located).locate(onKey);
  return {
    rule: "expectation",
    severity: "error",
    subject,
    message: message + polled,
    variant: message,
    location,
    ...rest,
  };
}

/** Fills in a step's variables, and checks what could not be checked while they had no value. */
function fillIn(step: Step, variables: Variables, hasAny: boolean): FilledStep {
  const adapted = (expect: Json) => (step.kind.adapt?.(expect) ?? expect) as Expectation;
  if (!hasAny && !step.kind.fill) return { step, fields: step.fields, expect: adapted(step.expect ?? {}), as: step.as };
  const fields = step.kind.fill?.(step.fields, variables) ?? (variables.value(step.fields) as JsonObject);
  const expect = variables.matcher(step.expect ?? {});
  const as = step.as && (variables.value(step.as) as CallerChoice);
  const [error] = [
    ...(step.as ? errorsBelow(inputErrorsOf(callerChoiceSchema, as), "as") : []),
    ...(hasVariables(step.fields) ? inputErrorsOf(z.object(step.kind.shape), fields) : []),
    ...errorsBelow(expectationErrors(expect, isAsk(step) ? "ask" : "all"), "expect"),
  ];
  if (!error) return { step, fields, expect: adapted(expect), as };
  const { message, ...detail } = step.place.problem(error);
  throw new NoVerdict(`once its variables are filled in, ${message}`, detail);
}

/** Adds the try's failures to `unmet`. If the server refuses the connection for the step's `as`, that refusal is the outcome. */
async function tryOnce(
  { step, fields, expect, as }: FilledStep,
  { owner, connection, unmet }: { owner: Owner; connection?: Connection | AuthRefused; unmet: UnmetExpectation[] },
  context: TestContext,
): Promise<Observation> {
  const { test, session, settings, variables, ask } = context;
  if (connection && settings.delay) await waitForDelay(context, owner.signal);
  const deadline = new Deadline(
    variables.duration(step.timeout ?? settings.timeout ?? step.kind.timeout ?? DEFAULT_TIMEOUT),
    owner.signal,
  );
  const attempt: Attempt = {
    test,
    session,
    settings,
    variables,
    ask,
    step,
    as,
    expect,
    deadline,
    unmet,
    call: {
      deadline,
      owner,
      expectsEndedSession: namesStatus(expect, 404),
      cancellation: cancellationOf(step, variables),
    },
    connection: connection as Connection,
    judge: (observation) =>
      inExpect(judge(expect, observation, { durationMs: deadline.elapsedMs, snapshot: () => [] })),
    runChild: (child) => runStep(child, { ...context, concurrent: true }),
  };
  const reached = connection instanceof AuthRefused ? undefined : connection;
  if (reached && !step.kind.onlyReads) session.senders.add(reached, as, context.isHook ? undefined : test);
  const yielded =
    connection instanceof AuthRefused
      ? await observeRefusal(connection, fields, attempt)
      : await step.kind.run(fields, attempt);
  if (connection) session.lastRequestAt = performance.now();
  const durationMs = yielded.durationMs ?? deadline.elapsedMs;
  if (attempt.call.cancellation) unmet.push(...(await settleCancellation(yielded, attempt, durationMs)));
  const { observation, captures } = assess({ step, expect, unmet, durationMs }, yielded, context);
  if (step.kind.key === "tool" && observation.error && !yielded.error)
    session.scope.record({ type: "marked-error", tool: `${fields.tool}` }, owner);
  const passed = unmet.length === 0;
  context.onAttempt?.({ step, fields, context, connection: reached, observation, durationMs, passed });
  if (passed) for (const [name, value] of captures) variables.bindings.captures.set(name, value);
  return observation;
}

const inExpect = (unmet: UnmetExpectation[]) => unmet.map((failure) => ({ ...failure, at: ["expect", ...failure.at] }));

/** Judges the outcome of a try, adds its failures to `unmet`, and returns the values that it would capture. */
export function assess(
  {
    step,
    expect,
    unmet,
    durationMs,
  }: { step: Step; expect: Expectation; unmet: UnmetExpectation[]; durationMs: number },
  yielded: Observation,
  context: TestContext,
): { observation: Observation; captures: Map<string, Json> } {
  const { variables, snapshot: compare } = context;
  if (yielded.cancelled || yielded.silent || step.cancelAfter) {
    unmet.push(...(yielded.unknownArguments ?? []));
    return { observation: yielded, captures: new Map() };
  }
  const observation = step.kind.uses === "reply" ? markErrors(yielded, context, step.failsWhen) : yielded;
  const snapshot: JudgeOptions["snapshot"] =
    compare && ((seen, passed, ignore) => compare(step, seen, passed && unmet.length === 0, ignore));
  unmet.push(...(observation.unknownArguments ?? inExpect(judge(expect, observation, { durationMs, snapshot }))));
  if (unmet.length === 0 && step.assertions) unmet.push(...judgeAssertions(step.assertions, observation, variables));
  if (observation.unlisted) for (const failure of unmet) failure.inconclusive = true;
  const last = unmet.at(-1);
  if (last && observation.evidence) last.evidence = observation.evidence;
  if (last || !step.capture) return { observation, captures: new Map() };
  const captured = takeCaptures(step.capture, observation, variables);
  unmet.push(...captured.unmet);
  return { observation, captures: captured.values };
}
