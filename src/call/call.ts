import { placeWithoutFile } from "../config/files/located-value.js";
import type { Connection } from "../connection/connection.js";
import { InvalidInput, type Problem, TestFailed, TestSkipped } from "../core/errors.js";
import type { Event } from "../core/events.js";
import { at, type Json, objectAt, textAt } from "../core/json.js";
import { hideCredentials } from "../core/sent-credentials.js";
import { describeTokens } from "../core/token-counter.js";
import { countTokens } from "../environment/tokenizer.js";
import { tokensOf } from "../expectations/reply-tokens.js";
import { asLiteral, type FinishedCall, requestKeysOf } from "../init/call-step.js";
import { listsOf } from "../init/dry-run.js";
import type { Lists } from "../protocol/contract.js";
import { inert, painter } from "../report/paint.js";
import type { Output } from "../report/reporter.js";
import type { Run } from "../runner/run.js";
import { runSoleTest } from "../server/command-tests.js";
import { revisionChoicesOf } from "../server/revisions.js";
import { openSession, plainUse, prepareForTest, type ServerPlan, type Session } from "../server/session.js";
import type { TestEnvironment } from "../server/test-environment.js";
import { parseStep } from "../steps/parse-step.js";
import { runStep } from "../steps/run-step.js";
import { type AttemptResult, contextOf } from "../steps/test-context.js";
import type { Interview } from "./interview.js";
import { formatOffer } from "./offer-text.js";
import { formatJson, formatReply } from "./reply-text.js";
import { resolveCall, type WantedCall } from "./resolve-call.js";

export interface CallCommand {
  /** Without one, the server's lists are shown. */
  wanted?: WantedCall;
  json?: boolean;
  /** Gets the reply, and nothing else. */
  stdout: Output;
  stderr: Output;
  /** Present at a terminal. */
  interview?: Interview;
  /** Adds the call to a suite, and returns what to say about that. */
  save?(call: FinishedCall, environment: TestEnvironment): string;
}

/** Makes the call as one test. Returns the mistake in the command line, if the server's lists show one. */
export async function call(run: Run, plan: ServerPlan, options: CallCommand): Promise<InvalidInput | undefined> {
  const { wanted, interview, json } = options;
  const offer = interview && { elicitation: true, urlElicitation: true, ask: interview.ask };
  // Of the revisions that the config names, a call takes the newest. Under `all` the server picks.
  const revisionChoice = revisionChoicesOf(plan.settings).findLast(({ optional }) => !optional) ?? {};
  let mistake: InvalidInput | undefined;
  await runSoleTest(run, plan, { name: wanted?.name ?? "what the server offers", order: 0 }, async (scope) => {
    const session = await openSession(scope, { ...plan, name: "call", suite: "call", revisionChoice, offer });
    await prepareForTest(plainUse(session));
    const connecting = session.server.connection(scope.host.owner);
    // The tokenizer loads while the server starts.
    if (wanted && !json) setImmediate(() => countTokens("A text."));
    const connection = await connecting;
    try {
      await (wanted ? send(wanted, session, connection, options) : showOffer(session, connection, options));
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      mistake = error;
      throw new TestSkipped(error.message);
    }
  });
  return mistake;
}

async function showOffer(session: Session, { handshake }: Connection, { json, stdout }: CallCommand): Promise<void> {
  const { project } = session.environment;
  const lists = await listsOf(session, session.scope.host.owner);
  const { serverInfo, ...shown } = project.redactor.value({ ...lists, serverInfo: handshake.serverInfo }) as Lists & {
    serverInfo: Json;
  };
  const about = { serverInfo: objectAt(serverInfo), revision: handshake.revision };
  stdout.write(json ? formatJson(lists, project) : formatOffer(shown, about, painter(stdout.color)));
}

async function send(wanted: WantedCall, session: Session, connection: Connection, options: CallCommand): Promise<void> {
  const { json, stdout, stderr, interview, save } = options;
  const { scope, server, environment } = session;
  const { project, variables } = environment;
  const note = (line: string) => stderr.write(`${painter(stderr.color)("dim", inert(project.redactor.text(line)))}\n`);
  const resolved = await resolveCall(wanted, connection, server.startCall(scope.host.owner), variables);
  hideCredentials(resolved.arguments, project.redactor);
  const problems: Problem[] = [];
  const step = parseStep(
    placeWithoutFile(requestKeysOf({ ...resolved, answered: [] }, asLiteral)),
    undefined,
    problems,
  );
  if (!step || problems.length > 0) throw new InvalidInput(...problems);

  const { log } = scope.run;
  if (!json) log.listen((event) => showProgress(event, note));
  let attempt: AttemptResult | undefined;
  const onAttempt = (result: AttemptResult) => {
    attempt = result;
  };
  const failure = await runStep(step, { ...contextOf(scope.host, plainUse(session)), onAttempt }).then(
    () => undefined,
    (error: unknown) => error,
  );
  log.catchUp();
  const observation = attempt?.observation;
  if (observation && !json) {
    stdout.write(formatReply(observation, project, painter(stdout.color)));
    note(describeTokens(tokensOf(observation)));
  } else if (observation?.result !== undefined) stdout.write(formatJson(observation.result, project));
  // The test of a call with an unanswered question could never pass.
  const lacksAnswer =
    failure instanceof TestFailed && failure.findings.some(({ kind }) => kind === "unanswered-question");
  const finished = observation && !lacksAnswer && { ...resolved, answered: interview?.answered ?? [], observation };
  if (save) note(finished ? save(finished, environment) : "nothing was saved");
  if (failure) throw failure;
}

function showProgress(event: Event, note: (line: string) => void): void {
  if (event.type !== "message" || event.direction !== "received" || event.message.method !== "notifications/progress")
    return;
  const { params } = event.message;
  const [done, total, message] = [at(params, "progress"), at(params, "total"), textAt(params, "message")];
  note(`progress ${done}${total === undefined ? "" : ` of ${total}`}${message ? `: ${message}` : ""}`);
}
