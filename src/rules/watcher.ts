import type { RequestId, WireEvent } from "../core/events.js";
import type { Finding } from "../core/finding.js";
import { ConnectionState } from "./connection-state.js";
import { GivenSecrets } from "./given-secrets.js";
import { NotificationState } from "./notification-state.js";
import { findingOf } from "./rule.js";
import type { SizeLimits } from "./size-limits.js";
import { exitCode } from "./watched/exit-code.js";
import { httpResponse } from "./watched/http-response.js";
import { invalidMessage } from "./watched/invalid-message.js";
import { invalidUtf8 } from "./watched/invalid-utf8.js";
import { leakedProcess } from "./watched/leaked-process.js";
import { logging } from "./watched/logging.js";
import { noExit } from "./watched/no-exit.js";
import { noResponse } from "./watched/no-response.js";
import { outputSchema } from "./watched/output-schema.js";
import { processCrash } from "./watched/process-crash.js";
import { progress } from "./watched/progress.js";
import { resultSize } from "./watched/result-size.js";
import { secretLeak } from "./watched/secret-leak.js";
import { stdoutNoise } from "./watched/stdout-noise.js";
import { strayResponse } from "./watched/stray-response.js";
import { subscription } from "./watched/subscription.js";
import { tokenBudget } from "./watched/token-budget.js";
import { undeclaredCapability } from "./watched/undeclared-capability.js";
import { unknownNotification } from "./watched/unknown-notification.js";
import { unmatchedRequest } from "./watched/unmatched-request.js";

export const WATCHED_RULES = [
  stdoutNoise,
  invalidUtf8,
  invalidMessage,
  unknownNotification,
  strayResponse,
  undeclaredCapability,
  outputSchema,
  resultSize,
  tokenBudget,
  secretLeak,
  progress,
  subscription,
  logging,
  noResponse,
  processCrash,
  noExit,
  exitCode,
  leakedProcess,
  unmatchedRequest,
];

const APPLIED = [...WATCHED_RULES, httpResponse];

/** Applies the watched rules to one connection. Call the returned function with each event in order, to get its findings. */
export function createWatcher(
  conversation = new ConnectionState(),
  secrets = new GivenSecrets(),
): (event: WireEvent, sizes?: SizeLimits) => { finding: Finding; requestId?: RequestId }[] {
  const notifications = new NotificationState();
  return (event, sizes) => {
    const context = { notifications, secrets, sizes };
    const found = [];
    for (const rule of APPLIED) {
      const details = rule.watch(event, conversation, context);
      if (!details) continue;
      for (const each of Array.isArray(details) ? details : [details])
        found.push({ finding: findingOf(rule, each), requestId: each.requestId });
      // A process ends for one reason, so only the first rule that explains an exit reports it.
      if (event.type === "exit") break;
    }
    conversation.advance(event);
    notifications.advance(event);
    if (event.type === "message" && event.direction === "sent") secrets.noteSent(event.message);
    return found;
  };
}
