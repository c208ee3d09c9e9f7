import type { Rule } from "./rule.js";

export const hostDropped: Rule = {
  id: "host-dropped",
  severity: "error",
  summary: "Under `hosts`, a real host cannot connect, leaves out a tool, or passes no part of a result to the model.",
  fix: "Check the tool's name and schema. Hosts drop a tool if its name is too long, or if they cannot read its schema. They also drop it if its name equals another tool's name after characters such as dots are replaced.",
};

export const hostAltered: Rule = {
  id: "host-altered",
  severity: "warning",
  summary:
    "Under `hosts`, a real host truncates a description or a result, or drops a constraint from a schema. It is a note if the host only renames the tool.",
  fix: "State important constraints in the description too, and check them in the handler.",
};
