import { type JsonObject, listAt, partsOf } from "../../core/json.js";
import type { DefinitionRule } from "../rule.js";
import { inSchemas } from "./in-schemas.js";

/** Special forms of a keyword, which a host limit can name like a keyword. */
const FORMS = new Map<string, (schema: JsonObject) => boolean>([
  ["type list", ({ type }) => Array.isArray(type)],
  ["non-string enum", (schema) => listAt(schema, "enum").some((value) => typeof value !== "string")],
  ["empty enum value", (schema) => listAt(schema, "enum").includes("")],
  ["items list", ({ items }) => Array.isArray(items)],
  [
    "properties beside alternatives",
    ({ properties, anyOf, oneOf }) => partsOf(properties).length > 0 && (anyOf ?? oneOf) !== undefined,
  ],
]);

export const schemaKeyword: DefinitionRule = {
  id: "schema-keyword",
  severity: "note",
  summary: "An input schema has a keyword that one model API refuses, or that one host does not pass on.",
  fix: "Nothing, unless your users have that API or host. Then say it in the description too.",
  breaks: (contract, { keywords = [] }) =>
    keywords.flatMap((keyword) =>
      inSchemas(
        contract,
        `inputSchema uses ${keyword}`,
        ({ schema }) => FORMS.get(keyword)?.(schema) ?? Object.hasOwn(schema, keyword),
      ),
    ),
};
