import type { Rule } from "./rule.js";

export const conformance: Rule = {
  id: "conformance",
  severity: "error",
  summary:
    "A check of the official conformance runner fails. If the runner reports a warning, this finding is a warning too.",
  fix: "Read the section of the specification that the check cites.",
  source: "https://github.com/modelcontextprotocol/conformance",
};
