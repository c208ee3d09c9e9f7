import type { DefinitionRule } from "../rule.js";
import { inSchemas } from "./in-schemas.js";

export const arrayItems: DefinitionRule = {
  id: "array-items",
  severity: "warning",
  summary: "An array in an input schema has no `items`.",
  fix: "Add `items` to the array, even if it has `prefixItems`. `items: {}` is enough.",
  breaks: (contract) =>
    inSchemas(
      contract,
      "an array has no `items`",
      ({ schema }) => [schema.type].flat().includes("array") && schema.items === undefined,
    ),
};
