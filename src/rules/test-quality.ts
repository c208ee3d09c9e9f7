import type { Rule } from "./rule.js";

export const weakTest: Rule = {
  id: "weak-test",
  severity: "warning",
  summary: "Under `mutate`, a test still passes no matter which value in the server's replies is changed.",
  fix: "Expect a value that only a correct reply has.",
};

export const mutationThreshold: Rule = {
  id: "mutation-threshold",
  severity: "error",
  summary:
    "Under `mutate`, the tests catch too few of the wrong replies. You cannot change this rule's severity. Set `--min-score` instead.",
  fix: "Check more values in each reply. Start with the tests that score lowest.",
};

export const coverageThreshold: Rule = {
  id: "coverage-threshold",
  severity: "error",
  summary:
    "The tests use too few of the server's tools, resources, templates and prompts. You cannot change this rule's severity. Set `--min-coverage` instead.",
  fix: "For each unused tool, resource, template and prompt, write a test in which it succeeds.",
};

export const flakyTest: Rule = {
  id: "flaky-test",
  severity: "error",
  summary: "Under `run --repeat`, a test both passed and failed. You cannot change this rule's severity.",
  fix: "Compare a run that failed with one that passed. Look for a race, or for a value that changes, such as a time or an order.",
};
