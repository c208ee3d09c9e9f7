import type { Rule } from "./rule.js";

export const viewUnchecked: Rule = {
  id: "view-unchecked",
  severity: "note",
  summary:
    "An MCP Apps view was not rendered because no browser is available, or it was rendered without the external origins that it uses.",
  fix: "Install Playwright and a Chromium, and name the view's origins under `backends`. To require a full rendering, make this rule an error.",
};
