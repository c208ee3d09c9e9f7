// What a server MUST do in 2026-07-28. `docs/reference/musts.md` is generated from this, and `musts.e2e.mjs` proves each row.

/**
 * Where a fault shows. `check` is `wiretrial check`. The others are suites: `call` calls a tool, and the rest are named after
 * their steps in `musts.e2e.mjs`.
 */
const [check, call, greet, echo, touch, unsubscribed, idle, fuzz] = "check call greet echo touch unsubscribed idle fuzz"
  .split(" ")
  .map((scenario) => (fault, severity, words) => ({ scenario, fault, severity, words }));
const http = (proof) => ({ ...proof, overHttp: true });
const [E, W] = ["error", "warning"];

/** By page of the specification: the requirement, its rule, and the faults of the fixture server that break it. */
// biome-ignore format: a table
export const CHECKED = {
  basic: [
    ["Messages are JSON-RPC 2.0", "invalid-message", call("old-jsonrpc", E, /"jsonrpc" must be "2.0"/)],
    ["A result has the request's id", "stray-response", call("retyped-id", E, /came back as the text/)],
    ["A successful response has `result`", "invalid-message", call("no-result", E, /"result" must be an object/)],
    ["A result has a known `resultType`", "invalid-message", call("odd-result-type", E, /resultType must be "complete"/)],
    ["An error has the request's id", "stray-response", call("error-without-id", E, /has no id/)],
    ["An error has an integer code and a message", "invalid-message", call("text-error-code", E, /"error.code" must be an integer/)],
    ["Error codes from -32020 to -32099 are used only as MCP defines them", "invalid-message", call("reserved-code", W, /-32050 is reserved/)],
    ["The retired error codes -32002 and -32042 are not used", "invalid-message", call("retired-code", W, /-32042 was retired/)],
    ["A notification gets no response", "stray-response", check("answers-notifications", E, /notifications\/cancelled/)],
    ["A notification has no id", "invalid-message", call("notification-with-id", E, /left out of a notification/)],
    ["No request relies on an earlier one", "request-envelope", check("needs-discover", E, /only after server\/discover/)],
    ["Schemas are valid in their dialect", "tool-schema", check("invalid-schema", E, /not valid JSON Schema 2020-12/)],
    ["`_meta` keys are well formed", "invalid-message", call("bad-meta-key", W, /_meta must have keys like.*took ms/)],
    ["A missing `_meta` field gets -32602", "request-envelope", check("no-envelope-check", E, /without clientCapabilities is served/), check("envelope-wrong-code", W, /not with -32602/)],
    ["A missing `_meta` field gets HTTP 400", "request-envelope", http(check("envelope-200", W, /without protocolVersion is refused, but not with HTTP 400/))],
    ["Nothing relies on a capability that the client did not declare", "undeclared-capability", call("task-anyway", E, /did not offer the tasks extension/)],
    ["-32021 names the capabilities, and has HTTP 400", "invalid-message", call("bare-missing-capability", W, /data.requiredCapabilities/), http(call("missing-capability-200", W, /HTTP 200, not 400/))],
    ["A subscription's notifications have its id", "subscription", touch("no-subscription-id", W, /does not name its subscription/)],
  ],
  "basic/versioning": [
    ["An unsupported revision gets -32022, with the list of supported revisions", "version-negotiation", check("any-stateless-revision", E, /does not get -32022/), check("no-supported-list", E, /data.supported/)],
    ["`server/discover` is implemented", "open-refused", check("no-discover", E, /server\/discover/)],
    ["Extension names are well formed, with a prefix", "invalid-message", check("bad-extension-name", W, /extensions must have keys like.*sums/)],
  ],
  "basic/patterns": [
    ["The server sends no requests", "invalid-message", call("server-request", E, /servers must not send requests/)],
  ],
  "basic/patterns/cancellation": [
    ["The end of a subscription is announced, by a cancellation or by its result", "subscription", http(idle("silent-teardown", W, /ended without notice/))],
    ["The server cancels nothing but subscriptions", "subscription", call("cancels-call", W, /not a subscription/)],
    ["No notification follows a cancellation (the rule `progress` checks progress)", "subscription", unsubscribed("ignores-unsubscribe", W, /after its subscription had ended/)],
  ],
  "basic/patterns/mrtr": [
    ["Only calls, reads and prompts return `input_required`", "invalid-message", call("list-asks", E, /tools\/list.*resultType must be "complete"/)],
    ["An input request is an elicitation, a sampling or `roots/list`", "undeclared-capability", call("odd-question", E, /asked for clipboard\/read/)],
    ["`input_required` has `inputRequests` or `requestState`", "invalid-message", call("empty-input-required", E, /needs inputRequests or requestState/)],
    ["The server asks only for input that the client declared", "undeclared-capability", greet("asks-anyway", E, /did not offer elicitation/)],
  ],
  "basic/patterns/progress": [
    ["Progress increases", "progress", call("progress-back", W, /went back/), call("progress-equal", W, /stayed at 1/)],
    ["Progress has the token of a request", "progress", call("progress-token", W, /which no request had/)],
    ["Progress stops at the result", "progress", call("progress-late", W, /after its result/)],
  ],
  "basic/patterns/subscriptions": [
    ["Only the requested notifications are sent", "subscription", touch("unasked-updates", W, /does not ask for it/)],
    ["The acknowledgement comes first", "subscription", check("no-ack", E, /never acknowledged/), check("update-before-ack", W, /before its subscription was acknowledged/)],
  ],
  "basic/transports": [
    ["Messages are UTF-8", "invalid-utf8", echo("latin-1", E, /not UTF-8/)],
  ],
  "basic/transports/stdio": [
    ["A message is one line", "stdout-noise", call("pretty-json", E, /not a JSON-RPC message: "\{"/)],
    ["stdout contains only messages", "stdout-noise", call("banner", E, /is ready/)],
  ],
  "basic/transports/streamable-http": [
    ["A foreign `Origin` gets 403", "http-origin", http(check("any-origin", W, /gets 200/)), http(check("origin-400", W, /400, not 403/))],
    ["An accepted notification gets 202", "http-response", http(check("notification-200", W, /200, not 202/))],
    ["A response is JSON or an event stream", "http-response", http(call("text-plain", E, /text\/plain/))],
    ["A request's stream contains only its own notifications", "subscription", http(touch("update-in-call", W, /outside any subscription/))],
    ["A missing or mismatched `MCP-Protocol-Version` gets 400 and -32020", "http-headers", http(check("no-version-header-check", E, /mismatched MCP-Protocol-Version header is served/))],
    ["An unsupported revision gets 400", "version-negotiation", http(check("unsupported-200", W, /HTTP 200, not 400/))],
    ["An unknown method gets 404 and -32601", "unknown-method", http(check("unknown-method-200", W, /HTTP 200, not 404/)), http(check("wrong-code", W, /an error other than -32601/))],
    ["A missing or mismatched `Mcp-Method` gets 400 and -32020", "http-headers", http(check("no-header-check", E, /missing Mcp-Method header is served/)), http(check("header-wrong-code", W, /not with HTTP 400 and -32020/))],
    ["`Mcp-Name` is compared with the body, after Base64 is decoded", "http-headers", http(check("no-name-check", E, /mismatched Mcp-Name header is served/)), http(check("no-base64", E, /is in Base64/))],
  ],
  "server/tools": [
    ["`x-mcp-header` marks are valid", "tool-schema", http(check("bad-header-mark", E, /x-mcp-header mark is invalid/))],
    ["The capability is declared", "capability-undeclared", check("undeclared-tools", E, /does not declare tools/)],
    ["`tools/list` is answered", "capability-unimplemented", check("no-tools-list", E, /does not have tools\/list/)],
    ["No list varies by connection or by request", "list-varies", check("list-per-client", W, /tools\/list differs by client/)],
    ["`inputSchema` is a schema object", "tool-schema", check("null-input-schema", E, /root of inputSchema/)],
    ["Structured results match `outputSchema`", "output-schema", call("output-schema", E, /sum must be number/)],
    ["Inputs are validated", "invalid-input-accepted", fuzz("no-validation", W, /./)],
  ],
  "server/prompts": [
    ["The capability is declared", "capability-undeclared", check("undeclared-prompts", E, /does not declare prompts/)],
    ["`prompts/list` is answered", "capability-unimplemented", check("no-prompts", E, /does not have prompts\/list/)],
    ["Images, audio and blobs are Base64", "invalid-message", call("bad-base64", E, /data is invalid/), check("url-safe-blob", E, /blob is invalid/)],
    ["MIME types are valid", "invalid-message", call("bad-mime", W, /must be a MIME type/)],
  ],
  "server/resources": [
    ["The capability is declared", "capability-undeclared", check("undeclared-resources", E, /does not declare resources/)],
    ["`resources/list` is answered", "capability-unimplemented", check("no-resources-list", E, /does not have resources\/list/)],
    ["URIs are valid", "invalid-message", check("bad-uri", W, /uri must be a URI/)],
    ["A missing resource gets -32602", "missing-resource", check("missing-resource-code", W, /an error other than -32602/)],
    ["A missing resource never gets empty `contents`", "missing-resource", check("empty-contents", E, /empty contents/)],
  ],
  "server/utilities/caching": [
    ["Lists, reads and `server/discover` have caching hints", "invalid-message", check("no-ttl", E, /cacheScope must be/)],
    ["`ttlMs` is 0 or more", "invalid-message", call("negative-ttl", E, /ttlMs must be a number of 0 or more/)],
    ["All pages have the same `cacheScope`", "pagination", check("mixed-cache-scope", W, /differ in their cacheScope/)],
  ],
  "server/utilities/completion": [
    ["The capability is declared", "capability-undeclared", check("undeclared-completions", W, /does not declare completions/)],
  ],
  "server/utilities/logging": [
    ["The capability is declared", "logging", call("undeclared-logging logs-unasked", W, /does not declare logging/)],
    ["No log message is sent unless the request has a `logLevel`", "logging", call("logs-unasked", W, /no request in progress asked/)],
    ["No log message is sent on a subscription", "logging", http(check("logs-on-listen", W, /on a subscription/))],
    ["Log messages contain no credentials", "secret-leak", call("logs-key", E, /notifications\/message holds the secret from API_KEY/)],
  ],
  "client/elicitation": [
    ["The server uses only the modes that the client supports", "undeclared-capability", call("url-question", E, /did not offer elicitation.url/)],
    ["A request has the required parameters, and its URL is valid", "invalid-message", call("no-question-message", E, /message is missing/), call("bad-question-url", E, /url must be an absolute URL/)],
  ],
  "client/sampling": [
    ["A request offers tools only if the client supports them", "undeclared-capability", call("sampling-tools", E, /did not offer sampling.tools/)],
    ["Tool results are not mixed with other content, and each tool use has a result", "invalid-message", call("mixed-tool-results", E, /mixes tool results/), call("unmatched-tool-use", E, /result is not in the next message/)],
    ["Each message has a role and content", "invalid-message", call("sampling-no-role", E, /role is missing/)],
  ],
};

/** The page, the requirement, and why no rule checks it. */
// biome-ignore format: a table
export const UNCHECKED = [
  ["basic/transports/streamable-http", "`Mcp-Param-*` headers are compared with the arguments", "The check needs a call to a real tool, which a faulty server would run. `check` runs no tool, and other commands send correct headers."],
  ["basic/transports/streamable-http", "A closed stream cancels its request", "Nothing more can arrive on a closed stream. Test the call's effects in a suite."],
  ["basic/patterns/cancellation", "No response follows a cancellation over stdio", "The specification also lets a server ignore a cancellation, and tells clients to drop the response."],
  ["basic/patterns/mrtr", "A `requestState` that was tampered with is rejected", "It applies only where the state decides access or logic, and the messages do not show that."],
  ["basic/patterns/mrtr", "The keys of `inputRequests` are unique", "They are the keys of an object, so every client sees each once."],
  ["basic", "A remote `$ref` is not fetched", "The fetch would go from the server to another host, where wiretrial cannot see it."],
  ["server/tools", "Access is controlled, calls are rate-limited, and outputs and paths are sanitized", "Only you know the policy. Test it in a suite."],
  ["server/utilities/logging", "Log messages contain no personal data or internal details", "No rule can tell them from other text."],
  ["client/elicitation", "Forms ask for nothing sensitive, and state and URLs are bound to their user", "It depends on what the fields and URLs mean."],
];
