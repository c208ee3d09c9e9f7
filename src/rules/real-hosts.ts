import type { Rule } from "./rule.js";

export const hostDropped: Rule = {
  id: "host-dropped",
  severity: "error",
  summary: "Under `hosts`, a real host cannot connect, leaves out a tool, or gives the model nothing of a result.",
  fix: "Hosts drop a tool whose name is too long, or becomes that of another once characters such as dots are replaced, or whose schema they cannot read.",
};

export const hostAltered: Rule = {
  id: "host-altered",
  severity: "warning",
  summary:
    "Under `hosts`, a real host cuts a description or a result, or loses a constraint. A new name alone is a note.",
  fix: "Say what matters in the description too, and check it in the handler.",
};
