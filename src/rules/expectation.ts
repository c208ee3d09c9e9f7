import type { Rule } from "./rule.js";

export const expectation: Rule = {
  id: "expectation",
  severity: "error",
  summary: "The result of a step does not match what the test expects. You cannot change this rule's severity.",
  fix: "Fix the server, or fix the test if its expectation is wrong.",
};
