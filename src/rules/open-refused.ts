import { specPage } from "../protocol/revisions.js";
import type { Rule } from "./rule.js";

export const openRefused: Rule = {
  id: "open-refused",
  severity: "error",
  summary: "The server refuses to open a connection, or chooses a different revision from the one that you named.",
  fix: "Name a revision that the server supports, or use the protocol `all`, which skips unsupported revisions. On the official SDK, 2026-07-28 needs 2.x.",
  source: specPage("2026-07-28", "basic/versioning"),
};
