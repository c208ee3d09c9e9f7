import { callerProblem } from "../config/auth-problems.js";
import type { CallerChoice } from "../config/caller-settings.js";
import type { Caller } from "../config/callers.js";
import { callerOf, hasIdentity } from "../config/callers.js";
import type { Settings } from "../config/settings.js";
import type { Connection } from "../connection/connection.js";
import type { AuthRefused } from "../connection/http-refusals.js";
import { NoVerdict } from "../core/errors.js";
import type { Owner } from "../core/request-owner.js";
import { reportTo } from "../core/request-owner.js";
import { identityNotSent } from "../rules/transport-limit.js";
import { headersOf } from "../server/credentials.js";
import type { Session, SessionUse } from "../server/session.js";
import type { Step } from "./step.js";
import type { TestContext } from "./test-context.js";

/** The connection of the caller that a step's `as` names, or the server's refusal of that caller. */
export async function connectionOf(
  as: CallerChoice | undefined,
  use: SessionUse,
  owner: Owner,
): Promise<Connection | AuthRefused> {
  const { server } = use.session;
  if (as === undefined) return server.connection(owner);
  const caller = await filledCallerOf(as, use);
  if (isOverStdio(use.settings) && !caller.env && (caller.headers || hasIdentity(caller)))
    reportTo(owner, identityNotSent(nameOfCaller(as)));
  return server.connectionAs(caller, owner);
}

/** The caller that `as` names, with its variables filled in and its secrets known to the redactor. */
export async function filledCallerOf(
  as: CallerChoice,
  { session: { environment }, settings, variables }: SessionUse,
): Promise<Caller> {
  const problem = callerProblem(as, settings);
  if (problem) throw new NoVerdict(problem.message, { fix: problem.fix });
  const written = callerOf(as, settings);
  await environment.prepare([{ ...written }, hasIdentity(written) && settings.server.url ? "${issuer}" : null]);
  // The keys that a step gives itself are filled in with the step.
  const caller =
    typeof as === "object" && Object.keys(as).length > 0 ? written : (variables.value({ ...written }) as Caller);
  environment.project.redactor.addNamed({ ...headersOf(caller), ...variables.texts(written.env ?? {}) });
  return caller;
}

const isOverStdio = ({ server }: Settings) => server.url === undefined && !server.create;

/** How a report names a caller. Its headers are left out. */
export function nameOfCaller(as: CallerChoice): string {
  return typeof as === "string" ? as : (as.subject ?? `{ ${Object.keys(as).join(", ")} }`);
}

/** Who sends a step. A `restart` without `as` leaves out a default caller that has never connected, and may not get in. */
export function senderOf(
  { kind }: Step,
  as: CallerChoice | undefined,
  { server, senders }: Session,
): CallerChoice | undefined {
  return as ?? (kind.key === "restart" && !server.isOpen ? senders.lastChoice : undefined);
}

/**
 * Connects a step's caller before the test's first request, so that it hears what the earlier steps cause. A caller that needs a
 * capture, or is at fault itself, is left until its step runs.
 */
export async function connectAhead({ as, vars }: Step, context: TestContext): Promise<void> {
  if (as === undefined) return;
  const variables = context.variables.with({ ...context.variables.vars, ...vars });
  try {
    await connectionOf(variables.value(as) as CallerChoice, { ...context, variables }, context.owner);
  } catch (error) {
    if (!(error instanceof NoVerdict)) throw error;
  }
}
