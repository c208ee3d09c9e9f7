import { objectAt } from "../../core/json.js";
import { nearestName } from "../../core/nearest-name.js";
import { show } from "../../core/text.js";
import { kindOf } from "../../protocol/messages.js";
import { specPage } from "../../protocol/revisions.js";
import { notificationsOf } from "../../protocol/validate-server-messages.js";
import { received } from "../connection-state.js";
import type { WatchedRule } from "../rule.js";

export const unknownNotification: WatchedRule = {
  id: "unknown-notification",
  severity: "warning",
  summary: "The server sends a notification that neither the revision nor a declared extension defines.",
  fix: "Use a notification of the revision, or declare the extension in the server's capabilities.",
  source: specPage("2026-07-28", "basic/versioning#extension-negotiation"),
  watch(event, { revision, serverCapabilities }) {
    const message = received(event);
    if (!message || kindOf(message) !== "notification") return undefined;
    const method = `${message.method}`;
    const known = notificationsOf(revision);
    if (known.includes(method)) return undefined;
    // Extensions name their methods after themselves: `io.modelcontextprotocol/tasks` sends `notifications/tasks`.
    const declared = ["extensions", "experimental"].flatMap((key) => Object.keys(objectAt(serverCapabilities, key)));
    const words = declared.flatMap((name) => [...name.split("/"), ...name.split(/[./]/)]);
    if (words.includes(method.replace(/^notifications\//, "").split("/")[0] ?? "")) return undefined;
    const meant = nearestName(method, known);
    return {
      subject: method,
      message: `the notification ${method} is not in ${revision} or in an extension that the server declares`,
      variant: "",
      evidence: `received ${show(message, 300)}`,
      fix: `${meant?.likely ? `Did you mean "${meant.name}"? ` : ""}If it is your own, declare it under capabilities.experimental.`,
    };
  },
};
