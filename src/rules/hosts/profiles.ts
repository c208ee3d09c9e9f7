import { CLIENT_FEATURES } from "../../protocol/contract.js";
import { REVISIONS } from "../../protocol/revisions.js";
import { MEASURED_HOSTS } from "./measured-profiles.js";
import { type HostLimit, type HostProfile, reported, SURFACES } from "./profile.js";
import { RESULT_LIMITS } from "./result-limits.js";

const COMBINATORS = ["oneOf", "anyOf", "allOf"];
const SHORT_NAME = "^[a-zA-Z0-9_-]{1,64}$";

const ANTHROPIC_ROOT: HostLimit = {
  rule: "root-combinator",
  keywords: COMBINATORS,
  ...reported("zereight/gitlab-mcp/issues/552", "2026-06"),
};

const gemini = (keywords: string[], path: string, date: string): HostLimit => ({
  rule: "schema-keyword",
  effect: "degraded",
  keywords,
  ...reported(path, date),
});

/** The first three are generic sets of capabilities, not products. */
export const HOSTS: HostProfile[] = [
  // A host that calls tools and does nothing else.
  {
    id: "tools-only",
    revisions: [...REVISIONS],
    surfaces: ["tools"],
    features: [],
  },
  // A host with all of the core protocol, and tasks.
  {
    id: "full",
    revisions: [...REVISIONS],
    surfaces: SURFACES.filter((surface) => surface !== "apps"),
    features: [...CLIENT_FEATURES],
  },
  // A full host that also shows MCP Apps.
  {
    id: "apps",
    revisions: [...REVISIONS],
    surfaces: [...SURFACES],
    features: [...CLIENT_FEATURES],
  },
  // Any host that passes tools to Anthropic's API as they are.
  {
    id: "anthropic",
    limits: [
      ANTHROPIC_ROOT,
      { rule: "schema-dialect", schema: "input", ...reported("hyperdxio/hyperdx/pull/2925", "2026-08") },
      {
        rule: "property-name",
        pattern: "^[a-zA-Z0-9_.-]{1,64}$",
        ...reported("anthropics/claude-code/issues/79418", "2026-07"),
      },
      {
        rule: "tool-name",
        pattern: "^[a-zA-Z0-9_-]{1,128}$",
        ...reported("netclaw-dev/netclaw/issues/1133", "2026-05"),
      },
    ],
  },
  {
    id: "claude-desktop",
    limits: [
      ANTHROPIC_ROOT,
      { rule: "schema-dialect", schema: "input", ...reported("KelvinTegelaar/CIPP/issues/6133", "2026-06") },
      { rule: "tool-name", pattern: SHORT_NAME, ...reported("hostinger/api-mcp-server/issues/49", "2026-07") },
      { rule: "schema-dialect", schema: "output", ...reported("shashankswe2020-ux/whoop-mcp/issues/251", "2026-09") },
    ],
  },
  ...MEASURED_HOSTS.map((host) => ({ ...host, resultLimit: RESULT_LIMITS[host.id] })),
  // Any host that passes tools to OpenAI's API as they are.
  {
    id: "openai",
    limits: [
      {
        rule: "root-combinator",
        keywords: [...COMBINATORS, "enum", "not"],
        ...reported("langchain-ai/langchainjs/issues/9804", "2026-01"),
      },
      { rule: "root-combinator", required: ["properties"], ...reported("bnb-chain/bnbchain-mcp/issues/68", "2026-03") },
      { rule: "array-items", ...reported("bnb-chain/bnbchain-mcp/issues/68", "2026-03") },
      { rule: "schema-pattern", syntax: ["\\p{"], ...reported("agigante80/actual-mcp-server/issues/293", "2026-07") },
      {
        rule: "schema-pattern",
        syntax: ["(?=", "(?!", "(?<=", "(?<!"],
        ...reported("cline/cline/pull/14019", "2026-09"),
      },
      { rule: "tool-count", most: 128, ...reported("zed-industries/zed/issues/32946", "2025-06") },
      // The package's type declarations state this limit. The date is when they were read.
      {
        rule: "tool-name",
        pattern: SHORT_NAME,
        source: "https://www.npmjs.com/package/openai/v/6.49.0",
        date: "2026-12",
      },
    ],
  },
  // Gemini's function declarations. Most hosts strip these keywords first.
  {
    id: "gemini",
    limits: [
      gemini(["additionalProperties"], "promptfoo/promptfoo/issues/6902", "2026-01"),
      gemini(["type list"], "nanbingxyz/5ire/issues/218", "2025-04"),
      gemini(["non-string enum"], "chrisdoc/hevy-mcp/issues/1161", "2026-09"),
      gemini(["const"], "zed-extensions/mcp-server-brave-search/issues/12", "2025-11"),
      gemini(["exclusiveMinimum", "exclusiveMaximum"], "ahmadrosid/nakama/issues/292", "2026-08"),
      gemini(["empty enum value"], "sbroenne/mcp-server-excel/issues/607", "2026-04"),
    ],
  },
  // Visual Studio Code with Copilot.
  {
    id: "vscode",
    limits: [
      { rule: "array-items", ...reported("microsoft/vscode/issues/246119", "2025-04") },
      // Past this, it hides tools in groups, which the model must open first.
      { rule: "tool-count", most: 128, effect: "degraded", ...reported("microsoft/vscode/issues/294055", "2026-02") },
    ],
  },
];

export const DIRECTORY_IDS = ["claude-directory", "chatgpt-directory"] as const;

/** A directory is judged only if the user names it, since most servers are not meant for one. */
export const NAMEABLE_HOSTS: HostProfile[] = [...HOSTS, ...DIRECTORY_IDS.map((id) => ({ id }))];
