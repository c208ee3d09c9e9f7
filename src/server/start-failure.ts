import type { Settings } from "../config/settings.js";
import { HandshakeRefused } from "../connection/handshake.js";
import { AuthRefused } from "../connection/http-refusals.js";
import { NoVerdict, TestFailed, TestSkipped } from "../core/errors.js";
import type { StepContext } from "../core/finding.js";
import { type Owner, reportTo } from "../core/request-owner.js";
import { isSecretName } from "../core/secret-detection.js";
import { shortList } from "../core/text.js";
import { authRefused, fixForRefusal } from "../rules/auth.js";
import { openRefused } from "../rules/open-refused.js";
import { findingOf } from "../rules/rule.js";
import type { RevisionChoice } from "./revisions.js";
import { labelOf } from "./server-target.js";

/** A start-up fault is shown at the line that names the server. */
export function startContextOf({ server: { origin, command, package: source } }: Settings): ReturnType<StepContext> {
  const key = source ? "package" : command ? "command" : "url";
  return { location: origin?.place.below("server", key).locate(), inconclusive: true };
}

interface FailedStart {
  settings: Settings;
  revisionChoice: RevisionChoice;
  /** The default caller presented a credential. */
  hasCredentials: boolean;
}

/** Reports why a connection did not open, and returns the error that stops the test. */
export function explainStartFailure(
  error: unknown,
  owner: Owner,
  { settings, revisionChoice, hasCredentials }: FailedStart,
): unknown {
  const server = labelOf(settings);
  if (error instanceof AuthRefused && hasCredentials) {
    const message = "the credential of `auth` is refused";
    const { evidence } = error.detail;
    const fix = fixForRefusal(settings.auth?.kind === "oauth", error.reply);
    reportTo(owner, findingOf(authRefused, { subject: "valid", message, evidence, fix, server }));
    return new TestFailed(message);
  }
  const callers = Object.keys(settings.callers);
  const sentNothing = settings.defaultCaller === undefined && !Object.keys(settings.server.headers).some(isSecretName);
  if (error instanceof AuthRefused && callers.length > 0 && sentNothing) {
    const fix = `No caller was chosen. Give the step \`as: ${callers[0]}\`, or pass --as ${callers[0]}. The callers are ${shortList(callers)}.`;
    return new NoVerdict(error.message, { ...error.detail, fix });
  }
  if (error instanceof NoVerdict)
    return new NoVerdict(error.message, { ...error.detail, location: startContextOf(settings).location });
  if (!(error instanceof HandshakeRefused)) return error;
  if (revisionChoice.optional && error.otherRevision) return new TestSkipped(error.message);
  const fix = error.otherRevision
    ? undefined
    : "Make `initialize` succeed, with one of MCP's revisions. The server's log may say why it does not.";
  reportTo(
    owner,
    findingOf(openRefused, { subject: revisionChoice.revision ?? "initialize", message: error.message, server, fix }),
  );
  return new TestFailed(error.message);
}
