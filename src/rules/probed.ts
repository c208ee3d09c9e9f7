import { specPage } from "../protocol/revisions.js";
import type { Rule } from "./rule.js";

const HTTP = "basic/transports/streamable-http";

/** The rules whose faults show only when `check` sends something. The probes themselves are in `check/`. */
export const PROBED_RULES = {
  "capability-unimplemented": {
    severity: "error",
    summary:
      'The server declares a capability, but answers one of its methods with "not found". It is a warning for templates, subscriptions, completions, tasks and `ping`, because clients can work without them. It is also a warning if listing resources or prompts fails in another way. Every command reports a failure to list tools.',
    fix: "Implement the method, or stop declaring the capability. Hosts call it as soon as they connect.",
    source: specPage("2025-11-25", "basic/lifecycle#capability-negotiation"),
  },
  "capability-undeclared": {
    severity: "error",
    summary:
      "The server lists tools, resources or prompts, but does not declare their capability. For completions it is a warning.",
    fix: "Declare the capability. Otherwise the official TypeScript client returns an empty list without asking the server.",
    source: specPage("2026-07-28", "server/tools#capabilities"),
  },
  pagination: {
    severity: "error",
    summary:
      "The cursors of a list repeat or never end. It is a warning if an item appears again on a later page, or if pages have different values of `cacheScope`. Every command checks this for the list of tools.",
    fix: "Continue from the cursor in the request, and leave `nextCursor` out of the last page.",
    source: specPage("2026-07-28", "server/utilities/pagination"),
  },
  "app-view": {
    severity: "error",
    summary:
      "A tool's MCP Apps view is broken. It is not a `ui://` resource of the type `text/html;profile=mcp-app`, cannot be read, is empty, or loads something that its CSP forbids. In a browser, wiretrial also reports a view that throws, hangs, never completes `ui/initialize`, calls a tool that is hidden from views, or shows nothing of the tool's result.",
    fix: "Serve the view from `resources/read` under that URI, with that `mimeType`.",
    source: "https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx",
  },
  "missing-resource": {
    severity: "error",
    summary:
      "In 2026-07-28, reading a resource that does not exist returns a result instead of an error. An empty result counts too. It is a warning if the error code is not -32602, or if the server returns a result in an older revision.",
    fix: "Answer with the error -32602, or with -32002 before 2026-07-28. A client treats any result as the resource's content.",
    source: specPage("2026-07-28", "server/resources#error-handling"),
  },
  "unreadable-item": {
    severity: "warning",
    summary:
      "A listed resource or prompt returns an error, or does not answer within 3 s. A prompt may reject the argument values that `check` generates, but it must not throw an unhandled exception.",
    fix: "List only what can be read. If the item needs a backend that is not available in this run, you can ignore this finding.",
    source: specPage("2026-07-28", "server/resources#reading-resources"),
  },
  "list-varies": {
    severity: "warning",
    summary:
      "In 2026-07-28, two clients with the same credentials get different lists. It is also reported if a list changes between two requests and the server does not declare `listChanged`.",
    fix: "Let a list depend only on the request's credentials. Clients and gateways cache it across connections.",
    source: specPage("2026-07-28", "server/tools#capabilities"),
  },
  "version-negotiation": {
    severity: "error",
    summary:
      "The server negotiates the revision incorrectly. It accepts a revision that does not exist, or rejects one that it lists in `supportedVersions`. In 2026-07-28, it must also answer an unsupported revision with -32022 and the list of supported revisions. It is a warning if the server echoes only made-up revisions with past dates, or if -32022 has an HTTP status other than 400.",
    fix: "Compare the client's revision with those that the server really implements.",
    source: specPage("2026-07-28", "basic/versioning#protocol-version-negotiation"),
  },
  "discover-fallback": {
    severity: "error",
    summary:
      "A server for revisions before 2026-07-28 exits when it receives `server/discover`. It is a warning if the server never answers, because clients fall back after a wait.",
    fix: "Answer an unknown first request with an error. Clients that support both old and new revisions send `server/discover` before `initialize`.",
    source: specPage("2026-07-28", "basic/transports/stdio#backward-compatibility"),
  },
  "request-envelope": {
    severity: "error",
    summary:
      "In 2026-07-28, the server accepts a request whose `_meta` has no `clientCapabilities` or no `protocolVersion`. It is also reported if a complete request works only after `server/discover`. It is a warning if the server rejects the incomplete request with the wrong code or status.",
    fix: "Reject an incomplete `_meta` with -32602, and over HTTP with the status 400.",
    source: specPage("2026-07-28", "basic#meta"),
  },
  "unknown-method": {
    severity: "error",
    summary:
      "The server does not answer an unknown method with an error. It is a warning if the error code is not -32601, or if the HTTP status in 2026-07-28 is not 404.",
    fix: "Answer every request that has no handler with the error -32601.",
    source: "https://www.jsonrpc.org/specification#error_object",
  },
  "unknown-tool": {
    severity: "error",
    summary:
      "A call to a tool that does not exist succeeds, crashes the server, or gets no answer. It is a warning if the answer does not show whether any tool can be called: an HTTP 5xx without a JSON-RPC error, or -32601 that does not mention the tool. With such a -32601, the check is also inconclusive, and its test is errored.",
    fix: "Answer with the error -32602, or at least set `isError`. A model treats any other answer as a result.",
    source: specPage("2026-07-28", "server/tools#error-handling"),
  },
  "malformed-input": {
    severity: "warning",
    summary:
      "The server exits or stops answering after malformed input. wiretrial sends text that is not JSON, and JSON that is not a valid request: no id, a null id, no params, or a list. It is an error if this happens after a cancellation of an unknown request, because real clients send those.",
    fix: "Answer with -32700 or -32600, or skip the message. Then keep reading.",
    source: "https://www.jsonrpc.org/specification#error_object",
  },
  "official-client": {
    severity: "error",
    summary: "The official TypeScript client cannot connect to the server and list what it offers.",
    fix: "Fix the other findings first. One of them is usually the cause.",
    source: "https://github.com/modelcontextprotocol/typescript-sdk",
  },
  "http-origin": {
    severity: "warning",
    summary:
      "The server accepts a request with a foreign `Origin` header. From 2025-11-25, rejecting it with a status other than 403 is reported too.",
    fix: "Answer 403 to an `Origin` that is not on your list. Otherwise any web page can reach a local server.",
    source: specPage("2026-07-28", `${HTTP}#security-%26-endpoint`),
  },
  "http-session": {
    severity: "warning",
    summary: "The server does not answer 404 to an unknown or deleted session id.",
    fix: "Answer 404 to an unknown session id. Only 404 makes a client start a new session.",
    source: specPage("2025-11-25", "basic/transports#session-management"),
  },
  "client-isolation": {
    severity: "error",
    summary:
      "Two HTTP clients interfere with each other. The second client cannot connect or gets no answers, or the first stops getting answers when the second connects or leaves. It is also reported if one client gets the other's reply when both use the same request id.",
    fix: "Make a new server object and transport for each session, or for each request if there are no sessions. Request ids are unique only within one client.",
    source: specPage("2025-11-25", "basic/transports#streamable-http"),
  },
  "http-response": {
    severity: "error",
    summary:
      "An HTTP response has the wrong status or content type. For example, a notification is not answered with 202. Three cases are warnings: a GET that returns neither a stream nor 405, an unknown `MCP-Protocol-Version` that does not get 400, and the status of a notification in 2026-07-28. Every command reports the cases that stop a real client.",
    fix: "Answer requests with `application/json` or `text/event-stream`, and notifications with an empty 202.",
    source: specPage("2025-11-25", "basic/transports#sending-messages-to-the-server"),
  },
  "http-headers": {
    severity: "error",
    summary:
      "In 2026-07-28, the server accepts a request with a missing or mismatched `MCP-Protocol-Version`, `Mcp-Method` or `Mcp-Name` header. It is also reported if the server rejects a name in Base64. It is a warning if the server rejects a bad header with the wrong code or status.",
    fix: "Reject such a request with 400 and -32020. Gateways route and authorize by these headers.",
    source: specPage("2026-07-28", `${HTTP}#server-validation`),
  },
  "auth-challenge": {
    severity: "warning",
    summary:
      "A request without your headers gets a 401 that has no `WWW-Authenticate` header, or whose resource metadata cannot be fetched. It is an error if `auth` is set to OAuth. The metadata must then also name this server and its issuer.",
    fix: "Send `WWW-Authenticate` with each 401. For OAuth, its `resource_metadata` must lead to the JSON of RFC 9728.",
    source: specPage("2026-07-28", "basic/authorization/authorization-server-discovery"),
  },
  "host-incompatible": {
    severity: "error",
    summary:
      "A host that you named cannot use the server. They have no revision in common, the host lacks a client feature that is listed in the server's `needs`, or the host does not read all pages of the tool list. If the host's verdict is `unknown`, the check is inconclusive too.",
    fix: "Support one of the host's revisions, make the feature optional, or list all tools on one page.",
  },
} satisfies Record<string, Omit<Rule, "id">>;

export type ProbedId = keyof typeof PROBED_RULES;

export function probedRule(id: ProbedId): Rule {
  return { id, ...PROBED_RULES[id] };
}
