import type { Rule } from "./rule.js";

export const serviceExit: Rule = {
  id: "service-exit",
  severity: "warning",
  summary: "A service from a `start` step ended with an error before it was stopped.",
  fix: "Read its output. Tests that ran afterwards did so without it.",
};
