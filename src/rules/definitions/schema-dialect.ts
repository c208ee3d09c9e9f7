import { listAsEvidence } from "../../core/finding.js";
import { at, isObject } from "../../core/json.js";
import { show } from "../../core/text.js";
import { dialectOf, dialectViolations } from "../../protocol/json-schema.js";
import { describeProblem } from "../../protocol/schema-problems.js";
import type { DefinitionRule } from "../rule.js";
import { inTools } from "./in-schemas.js";

export const schemaDialect: DefinitionRule = {
  id: "schema-dialect",
  severity: "warning",
  summary:
    "A host accepts only JSON Schema 2020-12, but an input schema is not valid in that dialect, or an output schema declares another dialect.",
  fix: "Generate schemas for 2020-12. Use `prefixItems` for tuples, and do not declare an older `$schema`.",
  breaks: (contract, { schema: which }) =>
    inTools(contract, ({ inputSchema, outputSchema }) => {
      if (which === "output") {
        const older = isObject(outputSchema) && dialectOf(outputSchema) !== "2020-12";
        return older && { message: `outputSchema declares ${show(at(outputSchema, "$schema"))}` };
      }
      const violations = isObject(inputSchema) ? dialectViolations(inputSchema, "2020-12") : [];
      return (
        violations.length > 0 && {
          message: "inputSchema is not valid as 2020-12",
          ...listAsEvidence(violations.map(describeProblem), 3),
        }
      );
    }),
};
