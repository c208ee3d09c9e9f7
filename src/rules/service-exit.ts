import type { Rule } from "./rule.js";

export const serviceExit: Rule = {
  id: "service-exit",
  severity: "warning",
  summary: "A service from a `start` step exited with an error before wiretrial stopped it.",
  fix: "Read the service's output. Later tests ran without the service.",
};
