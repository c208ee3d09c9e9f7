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
  summary: "An input schema uses a keyword that a model API rejects, or that a host does not pass on to the model.",
  fix: "No change is needed unless your users have that API or host. If they do, also state the constraint in the description.",
  breaks: (contract, { keywords = [] }) =>
    keywords.flatMap((keyword) =>
      inSchemas(
        contract,
        `inputSchema uses ${keyword}`,
        ({ schema }) => FORMS.get(keyword)?.(schema) ?? Object.hasOwn(schema, keyword),
      ),
    ),
};
