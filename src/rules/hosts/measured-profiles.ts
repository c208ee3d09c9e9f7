import type { HostLimit, HostProfile } from "./profile.js";

/** The keywords that say which values an argument may have, or has by default. */
export const VALUE_CONSTRAINTS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "pattern",
  "format",
  "minItems",
  "maxItems",
  "uniqueItems",
  "default",
];

/** A flat `allOf` says all that the original did, but a flat `anyOf` or `oneOf` does not. */
export const ALTERNATIVES = ["anyOf", "oneOf"];

const RENAMES: HostLimit = { rule: "tool-name", replaces: "[^a-zA-Z0-9_-]" };

const measured = (id: string, version: string, limits: HostLimit[]): HostProfile => ({
  id,
  version,
  limits: limits.map((limit) => ({ ...limit, source: `measured on version ${version}` })),
});

/** What the real programs do with a server's definitions. `npm run test:hosts` holds these profiles to them. */
export const MEASURED_HOSTS: HostProfile[] = [
  measured("claude-code", "2.1.358", [
    // It allows 128 characters with its prefix, which is `mcp__server__` for a server that the user has named "server".
    { rule: "tool-name", pattern: "^.{1,115}$" },
    RENAMES,
    { rule: "property-name", pattern: "^[a-zA-Z0-9_.-]{1,64}$" },
    { rule: "root-combinator", effect: "degraded", keywords: ALTERNATIVES },
    { rule: "description-length", effect: "degraded", most: 4096 },
    { rule: "description-length", effect: "degraded", most: 4096, text: "instructions" },
  ]),
  measured("codex", "0.177.3", [
    { rule: "schema-keyword", keywords: ["items list"] },
    { rule: "schema-keyword", effect: "degraded", keywords: [...VALUE_CONSTRAINTS, "properties beside alternatives"] },
  ]),
  { ...measured("gemini-cli", "0.72.0", []), firstPageOnly: true },
  measured("opencode", "1.19.5", [RENAMES]),
];
