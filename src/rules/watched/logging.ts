import type { RequestId } from "../../core/events.js";
import { at, type JsonObject } from "../../core/json.js";
import { show } from "../../core/text.js";
import { META } from "../../protocol/messages.js";
import { has, specPage } from "../../protocol/revisions.js";
import type { NotificationState } from "../notification-state.js";
import type { Fault, WatchedRule } from "../rule.js";

const LOG = "notifications/message";
const LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

export const logging: WatchedRule = {
  id: "logging",
  severity: "warning",
  summary:
    "The server sends a log message but does not declare `logging`. In 2026-07-28, a log message is also reported if no running request asked for it, if it is below the requested level, or if it comes on a subscription.",
  fix: "Send a log message only while handling a request that has a `logLevel` in its `_meta`, and only at that level or above.",
  source: specPage("2026-07-28", "server/utilities/logging"),
  watch(event, { opened, revision, serverCapabilities }, { notifications }) {
    if (event.type !== "message" || event.direction !== "received" || event.message.method !== LOG || !opened)
      return undefined;
    const faults = [
      !serverCapabilities.logging && {
        message: "the server sends log messages, but does not declare logging",
        fix: "Add `logging: {}` to the server's capabilities, or log to stderr.",
      },
      has(revision, "stateless") && judgeStateless(event.message, event.streamOf, notifications),
    ];
    return faults.flatMap((fault) =>
      fault ? { subject: LOG, evidence: `received ${show(event.message, 300)}`, ...fault } : [],
    );
  },
};

function judgeStateless(
  { params }: JsonObject,
  streamOf: RequestId | undefined,
  { listens, logLevels }: NotificationState,
): Fault | undefined {
  if (listens.has(streamOf ?? at(params, "_meta", META.subscription)))
    return { message: "a log message came on a subscription" };
  // Over stdio, a message does not say which request it belongs to.
  const asked = [...logLevels].flatMap(([id, level]) => (id === (streamOf ?? id) ? LEVELS.indexOf(level) : []));
  if (asked.length === 0) return { message: "a log message came that no request in progress asked for" };
  const level = LEVELS.indexOf(`${at(params, "level")}`);
  return level >= 0 && level < Math.min(...asked)
    ? { message: "a log message is below the level that its request asked for" }
    : undefined;
}
