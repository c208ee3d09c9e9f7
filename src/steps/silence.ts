// `wait` with `never`. Silence is also what a mistake in the test gives, so most of this looks for such mistakes.

import type { Expectation } from "../config/validate-expectation.js";
import { Deadline } from "../core/deadline.js";
import { formatDuration } from "../core/duration.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { objectAt } from "../core/json.js";
import { nearest } from "../core/nearest-name.js";
import { show } from "../core/text.js";
import { REVISIONS } from "../protocol/revisions.js";
import { notificationsOf } from "../protocol/validate-server-messages.js";
import { nameOfCaller } from "./connection-of.js";
import type { Attempt } from "./step.js";

interface Silence {
  method: string;
  /** The method is the server's own. */
  unlisted?: boolean;
  fits(notification: JsonObject): boolean;
  forMs: number;
}

/** The parameters that MCP's notifications may leave out. */
const OPTIONAL_PARAMS = ["_meta", "logger", "total", "message", "reason", "requestId", "statusMessage"];

/** One that came before the step counts too, since it may have come just before the reply to the step that caused it. */
export async function requireSilence({ method, unlisted, fits, forMs }: Silence, attempt: Attempt): Promise<void> {
  const { connection, deadline, unmet, expect } = attempt;
  const { notifications, link } = connection;
  if (!unlisted) requireKnownMethod(method);
  requireListener(attempt);
  const counts = (notification: JsonObject) => !notifications.isExcused(notification) && fits(notification);
  const isEarlier = notifications.held.some(counts);
  const window = new Deadline(forMs, deadline.signal);
  const found = await notifications.take(counts, window, link.rpc.breaking);
  if (!found) {
    if (!unlisted)
      requireKnownKeys(
        expect,
        notifications.held.filter((each) => each.method === method),
      );
    return;
  }
  const message = `expected no ${method}, but one came`;
  unmet.push({
    at: ["never"],
    message,
    evidence: `${isEarlier ? "during an earlier step" : `after ${formatDuration(window.elapsedMs)}`}, received ${show(found, 400)}`,
    fix: isEarlier ? "If that notification was expected, consume it with a `wait` step first." : undefined,
  });
  throw new TestFailed(message);
}

function requireKnownMethod(method: string): void {
  const known = [...new Set(REVISIONS.flatMap((revision) => notificationsOf(revision)))];
  if (known.includes(method)) return;
  throw new NoVerdict(`MCP has no notification "${method}"`, {
    fix: `${nearest(method, known)} If it is the server's own, add \`unlisted: true\` to the step.`.trim(),
  });
}

/** The step must wait on a connection that could have heard what the test has done so far. */
function requireListener({ connection, as, test, session: { server, senders } }: Attempt): void {
  const others = server.connections.filter((other) => other !== connection && senders.hasSent(other, test));
  if (others.length === 0 || senders.hasSent(connection, test)) return;
  if (as === undefined)
    throw new NoVerdict(
      "this step waits as the default caller, but the earlier steps of this test ran as other callers",
      {
        fix: "Use `as` to name the caller that must not get the notification.",
      },
    );
  if (others.every((other) => senders.lastSentAt(other) < connection.link.startedAt))
    throw new NoVerdict(
      `${nameOfCaller(as)} connected only after the other steps, and so could not have received their notifications`,
      {
        fix: "Let this caller send something before those steps, such as a list of the tools.",
      },
    );
}

/** A misspelt key in `expect` fits no notification. */
function requireKnownKeys(expect: Expectation, came: JsonObject[]): void {
  if (came.length === 0) return;
  const known = [...new Set([...came.flatMap(({ params }) => Object.keys(objectAt(params))), ...OPTIONAL_PARAMS])];
  const ofPaths = Object.keys(objectAt(expect)).flatMap((path) => /^\$\.(\w+)/.exec(path)?.[1] ?? []);
  const key = [...Object.keys(objectAt(expect, "data")), ...ofPaths].find(
    (each) => !each.startsWith("$") && !known.includes(each),
  );
  if (key !== undefined)
    throw new NoVerdict(`the notifications that came have no "${key}", so none could match \`expect\``, {
      evidence: `received ${show(came[0], 400)}`,
      fix: nearest(key, known),
    });
}
