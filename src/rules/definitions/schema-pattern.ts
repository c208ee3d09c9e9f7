import { type JsonObject, objectAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import { compilePattern, runawayInput } from "../../protocol/patterns.js";
import type { DefinitionRule } from "../rule.js";
import { inSchemas, type SchemaKey } from "./in-schemas.js";

/** Confirming one runaway pattern takes most of a second. */
const MAX_RUNAWAYS = 3;
const BOTH: SchemaKey[] = ["inputSchema", "outputSchema"];

const patternsOf = (schema: JsonObject) =>
  [schema.pattern, ...Object.keys(objectAt(schema, "patternProperties"))].filter((each) => typeof each === "string");

const ESCAPE_OR_CLASS = /\\.|\[(?:\\.|[^\]\\])*\]/gs;

/** A parenthesis opens no group if it is escaped or in a character class, and an escaped backslash begins no escape. */
function usesSyntax(source: string, text: string): boolean {
  const literal = text.startsWith("(") ? ESCAPE_OR_CLASS : /\\\\/g;
  return source.replaceAll(literal, " ").toLowerCase().includes(text.toLowerCase());
}

export const schemaPattern: DefinitionRule = {
  id: "schema-pattern",
  severity: "warning",
  summary:
    "A `pattern` uses syntax that a host rejects, is not a valid JavaScript regular expression, or backtracks without end.",
  fix: "Use a simpler pattern, and do the remaining checks in the handler.",
  source: "https://json-schema.org/understanding-json-schema/reference/regular_expressions",
  inspect(contract) {
    const tried = new Map<string, string | undefined>();
    let runaways = 0;
    const runsAway = (source: string) => {
      const pattern = tried.has(source) || runaways === MAX_RUNAWAYS ? undefined : compilePattern(source);
      if (pattern && tried.set(source, runawayInput(pattern)).get(source) !== undefined) runaways++;
      return tried.get(source) && `has ${show(source)}, which does not finish on ${show(tried.get(source), 80)}`;
    };
    const unreadable = (source: string) => !compilePattern(source) && `has ${show(source)}`;
    const notUnicode = (source: string) => compilePattern(source)?.unicode === false && `has ${show(source)}`;
    return [
      ...inSchemas(
        contract,
        "a pattern is not a JavaScript regular expression",
        ({ schema }) => patternsOf(schema).map(unreadable).find(Boolean),
        BOTH,
      ),
      ...inSchemas(
        contract,
        "a pattern does not compile in Unicode mode, which the official client uses to check results",
        ({ schema }) => patternsOf(schema).map(notUnicode).find(Boolean),
        ["outputSchema"],
      ),
      ...inSchemas(
        contract,
        "a pattern backtracks without end",
        ({ schema }) => patternsOf(schema).map(runsAway).find(Boolean),
        BOTH,
      ),
    ];
  },
  breaks: (contract, { syntax = [] }) =>
    syntax.flatMap((text) =>
      inSchemas(contract, `a pattern uses ${text}`, ({ schema }) => {
        const found = patternsOf(schema).find((source) => usesSyntax(source, text));
        return found && `has ${show(found)}`;
      }),
    ),
};
