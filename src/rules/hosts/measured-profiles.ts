import { type HostProfile, reported } from "./profile.js";

/** The hosts that can be run without an account, so that their profiles can be held to the real programs. */
export const MEASURED_HOSTS: HostProfile[] = [
  {
    id: "claude-code",
    limits: [
      {
        rule: "root-combinator",
        keywords: ["oneOf", "anyOf", "allOf"],
        ...reported("zereight/gitlab-mcp/issues/552", "2026-06"),
      },
      { rule: "schema-dialect", schema: "input", ...reported("hyperdxio/hyperdx/pull/2925", "2026-08") },
      {
        rule: "property-name",
        pattern: "^[a-zA-Z0-9_.-]{1,64}$",
        ...reported("anthropics/claude-code/issues/92648", "2026-09"),
      },
      {
        rule: "tool-name",
        pattern: "^[a-zA-Z0-9_-]{1,128}$",
        ...reported("github/copilot-cli/issues/1879", "2026-03"),
      },
      {
        rule: "description-length",
        most: 2048,
        effect: "degraded",
        ...reported("anthropics/claude-code/issues/87650", "2026-08"),
      },
      {
        rule: "description-length",
        most: 2048,
        effect: "degraded",
        text: "instructions",
        ...reported("nexu-io/open-design/issues/7098", "2026-08"),
      },
    ],
  },
];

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
