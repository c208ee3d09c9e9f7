import { at, objectAt } from "../../core/json.js";
import type { DefinitionRule } from "../rule.js";
import { inTools } from "./in-schemas.js";

export const rootCombinator: DefinitionRule = {
  id: "root-combinator",
  severity: "warning",
  summary:
    "The root of an input schema is not a plain object. It has a combinator such as `anyOf`, or it has no `properties`.",
  fix: "Make the root a single object with `properties`. Move the alternatives into a property, or check them in the handler.",
  breaks: (contract, { keywords = [], required = [] }) => [
    ...inTools(contract, ({ inputSchema }) => {
      const found = keywords.filter((keyword) => keyword in objectAt(inputSchema));
      return found.length > 0 && { message: `the input root has ${found.join(" and ")}` };
    }),
    ...inTools(contract, ({ inputSchema }) => {
      // A root that is not an object at all is reported by the `tool-schema` rule.
      const lacking =
        at(inputSchema, "type") === "object"
          ? required.filter((keyword) => at(inputSchema, keyword) === undefined)
          : [];
      return (
        lacking.length > 0 && { message: `the input root has no ${lacking.join(" or ")}`, fix: "Add `properties: {}`." }
      );
    }),
  ],
};
