import { specPage } from "../protocol/revisions.js";
import type { Rule } from "./rule.js";

const HTTP = "basic/transports/streamable-http";

/** The rules whose faults show only when `check` sends something. The probes themselves are in `check/`. */
export const PROBED_RULES = {
  "capability-unimplemented": {
    severity: "error",
    summary:
      'A method of a declared capability answers "not found". It is a warning for templates, subscriptions, completions, tasks and `ping`, which clients get by without, and for a list of resources or prompts that fails in another way. A list of tools that fails is reported in every command.',
    fix: "Implement the method, or stop declaring the capability. Hosts call it as soon as they connect.",
    source: specPage("2025-11-25", "basic/lifecycle#capability-negotiation"),
  },
  "capability-undeclared": {
    severity: "error",
    summary:
      "The server lists tools, resources or prompts, but does not declare their capability. For completions it is a warning.",
    fix: "Declare it. The official TypeScript client otherwise gives an empty list, without asking the server.",
    source: specPage("2026-07-28", "server/tools#capabilities"),
  },
  pagination: {
    severity: "error",
    summary:
      "The cursors of a list loop or never end. An item that comes again on a later page is a warning, and so are pages that differ in their `cacheScope`. For the list of tools, every command reports it.",
    fix: "Go on from the cursor that the request gives, and leave `nextCursor` out of the last page.",
    source: specPage("2026-07-28", "server/utilities/pagination"),
  },
  "app-view": {
    severity: "error",
    summary:
      "A tool's MCP Apps view is no `ui://` resource of the type `text/html;profile=mcp-app`, cannot be read, is empty, or loads what its CSP forbids. In a browser, it throws, hangs, never completes `ui/initialize`, calls a tool that is hidden from it, or shows nothing of a result.",
    fix: "Serve the view from `resources/read` under that URI, with that `mimeType`.",
    source: "https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx",
  },
  "missing-resource": {
    severity: "error",
    summary:
      "In 2026-07-28, reading a resource that does not exist gives a result, even an empty one. Another error than -32602 is a warning, and so is a result in an older revision.",
    fix: "Answer with the error -32602, or with -32002 before 2026-07-28. A client takes any result for the resource.",
    source: specPage("2026-07-28", "server/resources#error-handling"),
  },
  "unreadable-item": {
    severity: "warning",
    summary:
      "A listed resource or prompt gives an error, or no answer within 3 s. A prompt may refuse the values that `check` makes up for its arguments, but not with an unhandled exception.",
    fix: "List only what can be read. If the item needs a backend that is absent here, this is to be expected.",
    source: specPage("2026-07-28", "server/resources#reading-resources"),
  },
  "list-varies": {
    severity: "warning",
    summary:
      "In 2026-07-28, a list differs between two clients with the same credentials, or between two requests although the server does not declare `listChanged`.",
    fix: "Let a list depend only on the request's credentials. Clients and gateways cache it across connections.",
    source: specPage("2026-07-28", "server/tools#capabilities"),
  },
  "version-negotiation": {
    severity: "error",
    summary:
      "The server echoes an invented revision, refuses one that it lists in `supportedVersions`, or in 2026-07-28 answers an unsupported one without -32022 and its list of revisions. Echoing only revisions of the past is a warning, and so is -32022 with another status than 400.",
    fix: "Compare the client's revision with those that the server really implements.",
    source: specPage("2026-07-28", "basic/versioning#protocol-version-negotiation"),
  },
  "discover-fallback": {
    severity: "error",
    summary:
      "A server of the older era dies on `server/discover`. One that never answers it is a warning, since clients fall back after a wait.",
    fix: "Answer an unknown first request with an error. Clients of both eras send this one before `initialize`.",
    source: specPage("2026-07-28", "basic/transports/stdio#backward-compatibility"),
  },
  "request-envelope": {
    severity: "error",
    summary:
      "In 2026-07-28, a request whose `_meta` lacks `clientCapabilities` or `protocolVersion` is served, or a complete one is served only after `server/discover`. A refusal with another code or status is a warning.",
    fix: "Refuse an incomplete `_meta` with -32602, and over HTTP with the status 400.",
    source: specPage("2026-07-28", "basic#meta"),
  },
  "unknown-method": {
    severity: "error",
    summary:
      "An unknown method gets no error. A code other than -32601 is a warning, and so is another status than 404 in 2026-07-28.",
    fix: "Answer every request that has no handler with the error -32601.",
    source: "https://www.jsonrpc.org/specification#error_object",
  },
  "unknown-tool": {
    severity: "error",
    summary:
      "A tool that does not exist answers with success. A server that dies of it, or never answers, counts too. An answer that leaves open whether any tool can be called is a warning: a bare HTTP 5xx, or -32601 with no word of the tool, which also leaves the check with no verdict.",
    fix: "Answer with the error -32602, or at least set `isError`. A model takes anything else for a result.",
    source: specPage("2026-07-28", "server/tools#error-handling"),
  },
  "malformed-input": {
    severity: "warning",
    summary:
      "The server ends or stops answering after text that is not JSON, or JSON that is no valid request: no id, a null id, no params, a list. It is an error after a cancellation of an unknown request, which real clients send.",
    fix: "Answer -32700 or -32600, or skip the message, and read on.",
    source: "https://www.jsonrpc.org/specification#error_object",
  },
  "official-client": {
    severity: "error",
    summary: "The official TypeScript client cannot connect and list.",
    fix: "Mend the other findings first: this is usually what one of them does to a real client.",
    source: "https://github.com/modelcontextprotocol/typescript-sdk",
  },
  "http-origin": {
    severity: "warning",
    summary: "A request with a foreign `Origin` is served, or from 2025-11-25 is refused with another status than 403.",
    fix: "Answer 403 to an `Origin` that is not on your list. Otherwise any web page can reach a local server.",
    source: specPage("2026-07-28", `${HTTP}#security-%26-endpoint`),
  },
  "http-session": {
    severity: "warning",
    summary: "An unknown or deleted session id does not get 404.",
    fix: "Answer 404 to an id that you do not know: only that makes a client start anew.",
    source: specPage("2025-11-25", "basic/transports#session-management"),
  },
  "client-isolation": {
    severity: "error",
    summary:
      "Over HTTP, a second client cannot open or gets no answers, or it silences the first by coming or leaving, or one gets the other's reply when both send the same request id.",
    fix: "Make a new server object and transport for each session, or for each request if there are no sessions. Request ids are unique only within one client.",
    source: specPage("2025-11-25", "basic/transports#streamable-http"),
  },
  "http-response": {
    severity: "error",
    summary:
      "A wrong status or content type, such as a notification that is not answered with 202. A GET that gives neither a stream nor 405 is a warning, and so are an unknown `MCP-Protocol-Version` that does not get 400, and the status of a notification in 2026-07-28. What stops a real client is reported in every command.",
    fix: "Answer requests with `application/json` or `text/event-stream`, and notifications with an empty 202.",
    source: specPage("2025-11-25", "basic/transports#sending-messages-to-the-server"),
  },
  "http-headers": {
    severity: "error",
    summary:
      "In 2026-07-28, a request with a missing or mismatched `MCP-Protocol-Version`, `Mcp-Method` or `Mcp-Name` header is served, or a name in Base64 is refused. A refusal with another code or status is a warning.",
    fix: "Refuse it with 400 and -32020. Gateways route and authorize by these headers.",
    source: specPage("2026-07-28", `${HTTP}#server-validation`),
  },
  "auth-challenge": {
    severity: "warning",
    summary:
      "Asked with none of your headers, the server gives a 401 with no `WWW-Authenticate`, or with resource metadata that does not resolve. With OAuth under `auth` it is an error, and the metadata must also name this server and its issuer.",
    fix: "Send `WWW-Authenticate` with each 401. For OAuth, its `resource_metadata` must lead to the JSON of RFC 9728.",
    source: specPage("2026-07-28", "basic/authorization/authorization-server-discovery"),
  },
  "host-incompatible": {
    severity: "error",
    summary:
      "A host that you named shares no revision with the server, lacks a client feature in its `needs`, or does not read all pages of its tools. If its verdict is `unknown`, the check has none either.",
    fix: "Speak one of the host's revisions, make the feature optional, or list all tools on one page.",
  },
} satisfies Record<string, Omit<Rule, "id">>;

export type ProbedId = keyof typeof PROBED_RULES;

export function probedRule(id: ProbedId): Rule {
  return { id, ...PROBED_RULES[id] };
}
