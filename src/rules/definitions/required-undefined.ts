import { isObject, type JsonObject, listAt, objectAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import { subschemasOf } from "../../protocol/schema-walk.js";
import type { DefinitionRule } from "../rule.js";
import { inSchemas } from "./in-schemas.js";

const COMPOSING = ["$ref", "allOf", "anyOf", "oneOf", "then"];

const definedAnywhere = (root: JsonObject, key: string) =>
  subschemasOf(root).some(({ schema }) => Object.hasOwn(objectAt(schema, "properties"), key));

export const requiredUndefined: DefinitionRule = {
  id: "required-undefined",
  severity: "warning",
  summary:
    "A `required` list names a key that is not in the `properties` of the same object. This is checked at every depth.",
  fix: "Define the property, or remove it from `required`. A model cannot fill in a property that the schema does not describe.",
  source: "https://json-schema.org/understanding-json-schema/reference/object#required",
  inspect: (contract) =>
    inSchemas(
      contract,
      "`required` names a key that `properties` lacks",
      ({ schema, path, inPlace }, root) => {
        if ((!isObject(schema.properties) && path.length > 0) || schema.patternProperties) return undefined;
        // If several schemas apply to the same value, one may require a key that another defines.
        const composed = inPlace || COMPOSING.some((keyword) => keyword in schema);
        const undefinedKeys = listAt(schema, "required").filter(
          (key) =>
            !Object.hasOwn(objectAt(schema, "properties"), `${key}`) && !(composed && definedAnywhere(root, `${key}`)),
        );
        return undefinedKeys.length > 0 && `requires ${undefinedKeys.map((key) => show(key)).join(" and ")}`;
      },
      ["inputSchema", "outputSchema"],
    ),
};
