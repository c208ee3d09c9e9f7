import type { Rule } from "./rule.js";

export const expectation: Rule = {
  id: "expectation",
  severity: "error",
  summary: "A step did not give what its test expects. Its severity cannot be changed.",
  fix: "Mend the server, or the test if it is the test that is wrong.",
};
