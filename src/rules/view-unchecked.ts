import type { Rule } from "./rule.js";

export const viewUnchecked: Rule = {
  id: "view-unchecked",
  severity: "note",
  summary:
    "An MCP Apps view was not rendered, for want of a browser, or it was rendered without the outside origins that it uses.",
  fix: "Install Playwright and a Chromium, and name the view's origins under `backends`. To require that, make this rule an error.",
};
