// Hosts rewrite a schema in many harmless ways, such as inlining a `$ref`. So each thing that it says is looked for anywhere in the
// model's version, and not at the same place.

import { formatPath, type Json, listAt, objectAt, textAt } from "../core/json.js";
import { escapeRegExp, show } from "../core/text.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { subschemasOf } from "../protocol/schema-walk.js";
import { ALTERNATIVES, VALUE_CONSTRAINTS } from "../rules/hosts/measured-profiles.js";
import type { SeenTool } from "./apis/model-api.js";

/** One thing that a schema says. */
export interface Fact {
  /** A keyword, or `argument` for the name of one. */
  kind: string;
  value: Json;
  /** Where it stands, and what it says. */
  shown: string;
}

function factsOf(root: Json | undefined): Fact[] {
  return subschemasOf(root).flatMap(({ schema, path }) => {
    const fact = (kind: string, value: Json, keyword = kind): Fact => ({
      kind,
      value,
      shown: `${formatPath([...path, keyword])}: ${show(value, 80)}`,
    });
    const allowed = [...listAt(schema, "enum"), ...(schema.const === undefined ? [] : [schema.const])];
    const description = path.length > 0 ? textAt(schema, "description")?.trim() : undefined;
    return [
      ...Object.keys(objectAt(schema, "properties")).map((name) => ({
        ...fact("argument", name),
        shown: formatPath([...path, "properties", name]),
      })),
      ...listAt(schema, "required").map((name) => fact("required", name)),
      ...allowed.map((value) => fact("enum", value)),
      ...(description ? [fact("description", description)] : []),
      ...VALUE_CONSTRAINTS.flatMap((keyword) => (schema[keyword] === undefined ? [] : fact(keyword, schema[keyword]))),
      ...ALTERNATIVES.flatMap((keyword) =>
        path.length === 0 && schema[keyword] ? { ...fact(keyword, schema[keyword]), value: true } : [],
      ),
    ];
  });
}

/** What an input schema says that the model is not told. */
export function lostFacts(inputSchema: Json | undefined, { schema, description }: SeenTool): Fact[] {
  const facts = factsOf(inputSchema);
  if (schema === undefined) return facts.filter((fact) => !isDeclared(fact, description));
  const keyOf = ({ kind, value }: Fact) => `${kind} ${canonicalJson(value)}`;
  const kept = factsOf(schema);
  const keys = new Set(kept.map(keyOf));
  // A host may add to a description.
  const isExtended = ({ kind, value }: Fact) =>
    kind === "description" && kept.some((each) => each.kind === kind && `${each.value}`.includes(`${value}`));
  return facts.filter((fact) => !keys.has(keyOf(fact)) && !isExtended(fact));
}

/** For a host that shows the arguments as a TypeScript declaration. */
function isDeclared({ kind, value }: Fact, declaration: string): boolean {
  const member = (mark: string) => new RegExp(`(?<![\\w$])"?${escapeRegExp(`${value}`)}"?${mark}:`).test(declaration);
  if (kind === "argument") return member("\\??");
  if (kind === "required") return member("");
  if (kind === "enum") return declaration.includes(JSON.stringify(value));
  if (kind === "description") return `${value}`.split("\n").every((line) => declaration.includes(line.trim()));
  // Alternatives become a union, and what is lost on the way shows in the other facts.
  return (
    ALTERNATIVES.includes(kind) ||
    new RegExp(`\\b${kind}\\W{1,3}${escapeRegExp(JSON.stringify(value).replace(/^"|"$/g, ""))}`).test(declaration)
  );
}
