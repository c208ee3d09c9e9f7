import { fixture } from "../harness.mjs";

export const overHttp = (command) => ["--url", "http://127.0.0.1:${port}/mcp", "--", ...command, "${port}"];
export const http = (...faults) => overHttp([...fixture(...faults), "--port"]);
export const stdio = (...faults) => ["--", ...fixture(...faults)];
export const signedIn = ["--env", "FIXTURE_TOKEN=right-token", "--header", "Authorization: Bearer right-token"];
export const summary = ({ findings }) =>
  [...new Set(findings.map(({ severity, rule, subject }) => `${severity} ${rule} ${subject}`))].sort();

export const object = (properties = {}, more) => ({ type: "object", properties, ...more });
export const tool = (name, inputSchema = object(), more) => ({ name, description: "Does it.", inputSchema, ...more });
const view = (resourceUri) => ({ _meta: { ui: { resourceUri } } });

/** Servers with a few faults each, and all that must be found in them. */
export const PROBED = {
  "the older era over stdio": [
    stdio(
      "no-prompts",
      "no-templates",
      "no-set-level",
      "overlapping-pages",
      "echoes-revision",
      "discover-crash",
      "wrong-code",
      "any-tool",
      "dies-on-garbage",
    ),
    // With the wrong code, a missing method is only a list that fails.
    [
      "warning capability-unimplemented prompts/list",
      "warning capability-unimplemented resources/templates/list",
      "warning pagination tools/list",
      "error version-negotiation initialize",
      "error discover-fallback server/discover",
      "warning unknown-method wiretrial-does-not-exist/method",
      "error unknown-tool tools/call",
      "warning malformed-input input",
    ],
  ],
  "missing methods": [
    stdio("no-prompts", "no-templates", "no-set-level", "cursor-loop", "one-revision", "banner"),
    [
      "error capability-unimplemented prompts/list",
      "warning capability-unimplemented resources/templates/list",
      "error capability-unimplemented logging/setLevel",
      "error pagination tools/list",
      "error stdout-noise stdout",
      ...["2024-11-05", "2025-03-26", "2025-11-25"].map((each) => `error version-negotiation ${each}`),
    ],
  ],
  "no way to call a tool, or to ping": [
    stdio("no-calls", "no-ping"),
    ["warning unknown-tool tools/call", "warning capability-unimplemented ping"],
    3,
  ],
  "both eras over HTTP": [
    [
      ...signedIn,
      ...http(
        "any-origin",
        "session-400",
        "one-client",
        "notification-200",
        "get-404",
        "any-version-header",
        "dead-metadata",
        "no-header-check",
        "no-envelope-check",
        "any-stateless-revision",
        "any-method",
        "undeclared-tools",
      ),
    ],
    [
      "warning http-origin Origin",
      "warning http-session Mcp-Session-Id",
      "error client-isolation second client",
      "error http-response notifications/initialized",
      "warning http-response GET",
      "warning http-response MCP-Protocol-Version",
      "warning http-response notifications/cancelled",
      "warning auth-challenge WWW-Authenticate",
      "error http-headers Mcp-Method",
      "error request-envelope server/discover",
      "error version-negotiation server/discover",
      "error unknown-method wiretrial-does-not-exist/method",
      "error capability-undeclared tools/list",
    ],
  ],
  "prompts and resources": [
    stdio("needs-arguments", "read-fails", "empty-contents", "list-per-client", "dies-on-cancel"),
    [
      "warning omitted-arguments hello",
      "warning unreadable-item note://one",
      "warning missing-resource resources/read",
      "error missing-resource resources/read",
      "warning list-varies tools/list",
      "error malformed-input notifications/cancelled",
    ],
  ],
  "a server that refuses us": [
    ["--env", "FIXTURE_TOKEN=right-token", ...http("no-challenge")],
    ["warning auth-challenge WWW-Authenticate"],
    3,
  ],

  "a server that cannot start": [stdio("exit-at-start"), ["error process-crash start-up"]],
};

/** Each tool with what must be found in it. */
export const DEFINED = [
  [tool("no_root", { $schema: "http://json-schema.org/draft-07/schema#" }), "error tool-schema"],
  [tool("bad_type", object({ a: { type: "text" } })), "error tool-schema", "warning schema-dialect"],
  [tool("dangling", object({ a: { $ref: "#/$defs/gone" } })), "error tool-schema"],
  [
    tool(
      "cycle",
      object(
        { a: { $ref: "#/$defs/a" } },
        { $defs: { a: { allOf: [{ $ref: "#/$defs/b" }] }, b: { $ref: "#/$defs/a" } } },
      ),
    ),
    "error tool-schema",
  ],
  [tool("remote", object({ a: { $ref: "http://127.0.0.1:1/a.json" } })), "warning tool-schema"],
  [tool("old_dialect", object({}, { $schema: "http://json-schema.org/draft-04/schema#" })), "warning tool-schema"],
  [tool("bad_mark", object({ a: { type: "number", "x-mcp-header": "A" } })), "warning tool-schema"],
  [tool("twice"), "error duplicate-name"],
  [tool("twice", object({ a: {} })), "error duplicate-name"],
  [tool("with.dot"), "warning tool-name"],
  [tool("\u001b[2Jclears"), "warning tool-name"],
  [tool("ghost", object({ a: object({ b: {} }, { required: ["c"] }) })), "warning required-undefined"],
  [{ name: "mute", inputSchema: object() }, "note missing-description"],
  [tool("bare_array", object({ a: { anyOf: [{ type: "array", prefixItems: [{}] }] } })), "warning array-items"],
  [tool("either", object({}, { oneOf: [{}] })), "warning root-combinator"],
  [tool("no_properties", { type: "object" }), "warning root-combinator"],
  [tool("odd_key", object({ "ids[]": {} })), "warning property-name"],
  [
    tool(
      "tuple",
      object({ a: { type: "array", items: [{}] } }, { $schema: "http://json-schema.org/draft-07/schema#" }),
    ),
    "note schema-keyword",
    "warning schema-dialect",
  ],
  [
    tool("old_output", object(), { outputSchema: object({}, { $schema: "http://json-schema.org/draft-07/schema#" }) }),
    "warning schema-dialect",
  ],
  [tool("letters", object({ a: { pattern: "^\\p{L}+$" } })), "note schema-keyword", "warning schema-pattern"],
  [tool("runaway", object({ a: { pattern: "^id-(\\w+\\s?)*$" } })), "note schema-keyword", "warning schema-pattern"],
  [tool("python", object({ a: { pattern: "(?P<a>b)" } })), "note schema-keyword", "warning schema-pattern"],
  [tool("wordy", object(), { description: "x".repeat(4097) }), "warning description-length"],
  [tool("closed", object({}, { additionalProperties: false })), "note schema-keyword"],
  [tool("view_gone", object(), view("ui://gone")), "error app-view"],
  [tool("view_plain", object(), view("ui://plain")), "error app-view"],
  [tool("view_elsewhere", object(), { _meta: { "ui/resourceUri": "https://example.com" } }), "error app-view"],
  [tool("torn", object(), { annotations: { readOnlyHint: true, destructiveHint: true } }), "warning annotations"],
  // These only look like faults. Codex does not pass on some of their keywords, which is a note.
  [tool("view_good", object(), view("ui://good"))],
  [
    tool(
      "recursive",
      object(
        { children: { type: "array", items: { $ref: "#" } }, a: { $ref: "#/$defs/a~1b%20c" }, b: { $ref: "#here" } },
        { $defs: { "a/b c": { $anchor: "here" } } },
      ),
    ),
  ],
  [
    tool(
      "keyword_names",
      object({ type: { type: "string", default: { type: "array" } }, const: {}, $ref: undefined, required: {} }),
    ),
    "note schema-keyword",
  ],
  [
    tool("composed", object({ a: object({ b: {} }, { anyOf: [{ properties: {}, required: ["b"] }] }) })),
    "note schema-keyword",
  ],
  [
    tool("slug", object({ a: { pattern: "^[a-z]+(-[a-z]+)*$" } }), { description: "x".repeat(4096) }),
    "note schema-keyword",
  ],
];
