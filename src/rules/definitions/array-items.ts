import type { DefinitionRule } from "../rule.js";
import { inSchemas } from "./in-schemas.js";

export const arrayItems: DefinitionRule = {
  id: "array-items",
  severity: "warning",
  summary: "An array in an input schema has no `items`.",
  fix: "Give the array `items`, even beside `prefixItems`, and even if it is only `{}`.",
  breaks: (contract) =>
    inSchemas(
      contract,
      "an array has no `items`",
      ({ schema }) => [schema.type].flat().includes("array") && schema.items === undefined,
    ),
};
