import { unescape as unescapeUri } from "node:querystring";
import type { BackendRequest } from "../core/events.js";
import type { Finding } from "../core/finding.js";
import { at, type JsonObject } from "../core/json.js";
import { isOrigin } from "../core/origin.js";
import { base64Forms } from "../core/secret-encodings.js";
import { asText } from "../core/text.js";
import { isReadOnly } from "../protocol/contract.js";
import { specPage } from "../protocol/revisions.js";
import { FUZZ_RULES } from "./fuzz.js";
import { findingOf, type Rule } from "./rule.js";

export const unusedStub: Rule = {
  id: "unused-stub",
  severity: "error",
  summary: "A backend stub sets `times`, but no request reached it.",
  fix: "Check that the server makes the request, and that no earlier stub matches it. If the request is optional, remove `times`.",
};

const certificateRefused: Rule = {
  id: "certificate-refused",
  severity: "error",
  summary:
    "The server's HTTP client rejected the certificate that a backend presents for its origin. It is a warning if the client closes the connection during the TLS handshake without giving a reason.",
  fix: "Make the client trust the system's certificate authorities or SSL_CERT_FILE, instead of its own list or a pinned certificate. If the API's base URL can be set, use a backend with a plain name.",
};

const backendUnreached: Rule = {
  id: "backend-unreached",
  severity: "note",
  summary:
    "A test failed, and none of its backends received a request. The server may have bypassed the proxy and called the real API.",
  fix: "If the server should have called the backend, make its HTTP client use HTTPS_PROXY. In Go, a custom `http.Transport` needs `Proxy: http.ProxyFromEnvironment`.",
};

const tokenPassthrough: Rule = {
  id: "token-passthrough",
  severity: "error",
  summary:
    "The server forwarded its caller's token to a backend. Sending the token to an authorization server, to check or exchange it, is allowed.",
  fix: "Call the API with the server's own credential, or exchange the caller's token for a token that is issued for that API.",
  source: specPage("2025-11-25", "basic/authorization#access-token-privilege-restriction"),
};

const closedWorld: Rule = {
  id: "closed-world",
  severity: "warning",
  summary: "A tool with `openWorldHint: false` sent a request to a backend.",
  fix: "Remove the hint, or stop sending the request. Hosts assume that such a tool sends no data out and brings in no outside content.",
  source: specPage("2025-11-25", "schema#toolannotations"),
};

/** The rules on backends that are judged outside a connection's events. */
export const BACKEND_RULES = [unusedStub, certificateRefused, backendUnreached, tokenPassthrough, closedWorld];

/** `alert` is the reason that the client gave, if it gave one. */
export function certificateRefusal(origin: string, alert?: string): Finding {
  if (!alert) {
    const message = `the server hung up in the TLS handshake for ${origin}, probably because it refuses the backend's certificate`;
    return findingOf(certificateRefused, { subject: origin, message, severity: "warning" });
  }
  const message = `the server refuses the certificate of the backend for ${origin}`;
  const evidence = `the TLS alert "${alert.toLowerCase().replaceAll("_", " ")}"`;
  return findingOf(certificateRefused, { subject: origin, message, evidence });
}

export function unreachedOrigin(origin: string, weStartServer: boolean): Finding {
  const message = `no request came for ${origin}, which may be why the test failed: a client that ignores the proxy calls the real API, and wiretrial cannot see that`;
  const fix = weStartServer
    ? undefined
    : "Only a server that wiretrial starts uses the proxy, so give `server.command` too.";
  return findingOf(backendUnreached, { subject: origin, message, fix });
}

interface BackendCall {
  backend: string;
  request: BackendRequest;
  /** The definition of the tool that the server was running, if that is certain. */
  tool?: JsonObject;
  /** The tokens of the server's callers. */
  tokens: string[];
}

/** POST is left out: many APIs take searches and GraphQL queries that way. */
export const WRITING_METHODS = ["PUT", "PATCH", "DELETE"];

/** The faults that one request to a backend shows. */
export function judgeBackendRequest({ backend, request, tool, tokens }: BackendCall): Finding[] {
  const subject = tool ? `${tool.name}` : backend;
  const api = isOrigin(backend) ? backend : `the backend "${backend}"`;
  const evidence = `${request.method} ${request.path}`;
  const place = isTokenCheck(request) ? undefined : placeOfToken(request, tokens);
  const faults = [
    place && ([tokenPassthrough, `the caller's token is sent to ${api}, in ${place}`] as const),
    tool &&
      isReadOnly(tool) &&
      WRITING_METHODS.includes(request.method) &&
      ([FUZZ_RULES.readOnlyWrote, `${subject} is marked read-only, but sends ${request.method} to ${api}`] as const),
    at(tool, "annotations", "openWorldHint") === false &&
      ([closedWorld, `${subject} has openWorldHint: false, but calls ${api}`] as const),
  ];
  return faults.flatMap((fault) =>
    fault ? findingOf(fault[0], { subject, message: fault[1], evidence, kind: "backend-request" }) : [],
  );
}

/** A shorter token would turn up inside other text by chance, so it counts only as a whole word of a header. */
const SHORTEST_TOKEN = 8;

function placeOfToken({ headers, path, query, text }: BackendRequest, tokens: string[]): string | undefined {
  const long = tokens
    .filter(({ length }) => length >= SHORTEST_TOKEN)
    .flatMap((token) => [token, ...base64Forms(token)]);
  const holds = (part: string) => long.some((token) => part.includes(token) || unescapeUri(part).includes(token));
  const isCredential = (name: string, value: string) =>
    /auth|key|token/.test(name) && tokens.includes(value.replace(/^\S+ +/, ""));
  const [header] =
    Object.entries(headers).find(([name, value]) => holds(`${value}`) || isCredential(name, `${value}`)) ?? [];
  if (header) return `the header ${header}`;
  if (holds(path) || holds(asText(query))) return "the URL";
  return holds(text) ? "the body" : undefined;
}

/** Introspection, revocation, a look-up of the user and a token exchange all hand the token to the party that issued it. */
function isTokenCheck({ path, text, json }: BackendRequest): boolean {
  const exchanges = /(^|&)grant_type=urn/.test(text) || `${at(json, "grant_type")}`.startsWith("urn:");
  return exchanges || /\b(introspect(ion)?|revoke|revocation|userinfo|tokeninfo)\b/i.test(path);
}
