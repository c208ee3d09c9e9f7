import { specPage } from "../protocol/revisions.js";
import type { Rule } from "./rule.js";

export const sessionLost: Rule = {
  id: "session-lost",
  severity: "warning",
  summary: "The server ends an HTTP session in the middle of a test, or ends sessions repeatedly.",
  fix: "Keep a session until the client deletes it, or until it has been idle for a long time. If the server runs as several processes, share the sessions between them or use no sessions.",
  source: specPage("2025-11-25", "basic/transports#session-management"),
};
