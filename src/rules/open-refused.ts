import { specPage } from "../protocol/revisions.js";
import type { Rule } from "./rule.js";

export const openRefused: Rule = {
  id: "open-refused",
  severity: "error",
  summary: "The server refuses to open a connection, or picks another revision than the one that was named.",
  fix: "Name a revision that the server speaks. The protocol `all` skips those that it does not. On the official SDK, 2026-07-28 needs 2.x.",
  source: specPage("2026-07-28", "basic/versioning"),
};
