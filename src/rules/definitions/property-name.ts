import { listAsEvidence } from "../../core/finding.js";
import { objectAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import type { DefinitionRule } from "../rule.js";
import { inTools } from "./in-schemas.js";

export const propertyName: DefinitionRule = {
  id: "property-name",
  severity: "warning",
  summary: "The name of a top-level argument is too long for a host, or has characters that the host does not allow.",
  fix: "Use at most 64 characters in an argument name, and only letters, digits, `_`, `.` and `-`.",
  breaks: (contract, { pattern = "" }) =>
    inTools(contract, ({ inputSchema }) => {
      const names = Object.keys(objectAt(inputSchema, "properties")).filter((name) => !new RegExp(pattern).test(name));
      return (
        names.length > 0 && {
          message: `an argument's name does not match ${pattern}`,
          ...listAsEvidence(names.map((name) => show(name))),
        }
      );
    }),
};
