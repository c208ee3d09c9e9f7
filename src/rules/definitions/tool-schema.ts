import { listAsEvidence } from "../../core/finding.js";
import { at, formatPath, isObject, type Json, type JsonObject } from "../../core/json.js";
import { show } from "../../core/text.js";
import { nameOfItem } from "../../protocol/contract.js";
import { HEADER_TOKEN, headerMarks } from "../../protocol/http-headers.js";
import { dialectOf, dialectViolations } from "../../protocol/json-schema.js";
import { has, specPage } from "../../protocol/revisions.js";
import { describeProblem } from "../../protocol/schema-problems.js";
import { childrenOf, referenceResolver, subschemasOf } from "../../protocol/schema-walk.js";
import type { DefinitionRule, Fault } from "../rule.js";
import type { SchemaKey } from "./in-schemas.js";

export const toolSchema: DefinitionRule = {
  id: "tool-schema",
  severity: "error",
  summary:
    "A tool's schema is invalid. The input root is not `type: object`, the schema is invalid in its dialect, a `$ref` points to nothing or only to itself, or an `x-mcp-header` mark is invalid. Three cases are warnings: an unsupported dialect, a remote `$ref`, and an invalid mark on a connection that is not 2026-07-28 over HTTP.",
  fix: "Look at the schema that the server sends, not at your source code. Schema generators change it, and their versions differ.",
  source: specPage("2026-07-28", "basic#json-schema-usage"),
  inspect: ({ tools }, { revision, transport }) =>
    tools.flatMap((tool) => {
      const keys: SchemaKey[] = tool.outputSchema === undefined ? ["inputSchema"] : ["inputSchema", "outputSchema"];
      const faults = keys.flatMap((key) => schemaFaults(key, tool[key], revision));
      const severity = has(revision, "stateless") && transport === "http" ? "error" : "warning";
      const marks = markProblems(tool.inputSchema);
      const source = specPage("2026-07-28", "server/tools#x-mcp-header");
      const fix =
        "Mark only strings, integers and booleans that are reached through `properties` alone. Give each a different header name.";
      if (marks.length > 0)
        faults.push({
          message: "an x-mcp-header mark is invalid",
          ...listAsEvidence(marks, 3),
          severity,
          source,
          fix,
        });
      return faults.map((fault) => ({ subject: nameOfItem(tool), ...fault }));
    }),
};

function schemaFaults(key: SchemaKey, schema: Json | undefined, revision: string): Fault[] {
  const anyRoot = key === "outputSchema" && has(revision, "stateless");
  if (!isObject(schema) || (schema.type !== "object" && !anyRoot)) {
    return [{ message: `the root of ${key} is not type "object"`, evidence: `${key} is ${show(schema, 200)}` }];
  }
  return [...dialectFaults(key, schema, revision), ...referenceFaults(key, schema)];
}

function dialectFaults(key: SchemaKey, schema: JsonObject, revision: string): Fault[] {
  const dialect = dialectOf(schema);
  if (!dialect) {
    const fix = "Use JSON Schema 2020-12, the one dialect that every client must support.";
    return [{ severity: "warning", message: `${key} is in the unsupported dialect ${show(schema.$schema)}`, fix }];
  }
  const violations = dialectViolations(schema, dialect);
  // Only from 2025-11-25 does a schema that names no dialect have to be 2020-12.
  const mayBeOlder = schema.$schema === undefined && !has(revision, "defaultDialect");
  if (violations.length === 0 || (mayBeOlder && dialectViolations(schema, "draft-07").length === 0)) return [];
  const places = violations.map(({ path, message }) => describeProblem({ path: [key, ...path], message }));
  return [{ message: `${key} is not valid JSON Schema ${dialect}`, ...listAsEvidence(places, 3) }];
}

function referenceFaults(key: SchemaKey, root: JsonObject): Fault[] {
  const resolve = referenceResolver(root);
  const found = { dangles: [] as string[], remote: [] as string[], loops: [] as string[] };
  const endsFrom = new Map<JsonObject, boolean>();
  // Reaching a schema again without stepping into the value is a loop. Recursion through a property is not.
  const ends = (schema: JsonObject): boolean => {
    if (endsFrom.has(schema)) return endsFrom.get(schema) === true;
    endsFrom.set(schema, false);
    const target = typeof schema.$ref === "string" ? resolve(schema.$ref) : undefined;
    const next: JsonObject[] = [
      ...childrenOf(schema)
        .filter(({ inPlace }) => inPlace)
        .map((child) => child.schema),
      ...(isObject(target) ? [target] : []),
    ];
    return endsFrom.set(schema, next.every(ends)).get(schema) === true;
  };
  for (const { schema, path } of subschemasOf(root)) {
    if (typeof schema.$ref !== "string" || /^https?:\/\/json-schema\.org\//.test(schema.$ref)) continue;
    const target = resolve(schema.$ref);
    const place = `${formatPath([key, ...path])} refers to ${show(schema.$ref)}`;
    if (target === undefined) found.dangles.push(place);
    else if (target === "remote") found.remote.push(place);
    else if (!ends(schema)) found.loops.push(place);
  }
  const faults: [string[], Fault][] = [
    [
      found.dangles,
      { message: `a $ref in ${key} points to nothing`, fix: "Send the `$defs` with the schema, or inline them." },
    ],
    [
      found.loops,
      { message: `a $ref in ${key} only leads back to itself`, fix: "Remove the loop. No validator can resolve it." },
    ],
    [
      found.remote,
      {
        severity: "warning",
        message: `a $ref in ${key} is remote, and clients must not fetch it`,
        fix: "Put the schema under `$defs`.",
      },
    ],
  ];
  return faults.flatMap(([places, fault]) => (places.length > 0 ? { ...fault, ...listAsEvidence(places, 3) } : []));
}

function markProblems(root: Json | undefined): string[] {
  const reachable = new Set(headerMarks(root).map(({ schema }) => schema));
  const names = new Set<string>();
  return subschemasOf(root).flatMap(({ schema, path }) => {
    const mark = schema["x-mcp-header"];
    if (mark === undefined) return [];
    const place = formatPath(["inputSchema", ...path]);
    if (typeof mark !== "string" || !HEADER_TOKEN.test(mark))
      return `${place}: ${show(mark)} is not a valid header name`;
    if (names.has(mark.toLowerCase())) return `${place}: ${show(mark)} is used twice`;
    names.add(mark.toLowerCase());
    if (!reachable.has(schema)) return `${place} is not reached through properties alone`;
    const unfit = [at(schema, "type") ?? []]
      .flat()
      .filter((type) => !["string", "integer", "boolean", "null"].includes(`${type}`));
    return unfit.length > 0 ? `${place} is of the type ${unfit.join(", ")}` : [];
  });
}
