import { specPage } from "../protocol/revisions.js";
import type { Rule } from "./rule.js";

const source = specPage("2026-07-28", "basic/authorization");

export const authAccepted: Rule = {
  id: "auth-accepted",
  severity: "error",
  summary: "The server accepts a request with a missing or invalid credential.",
  fix: "Check the credential on every HTTP request, before anything else handles it.",
  source,
};

export const authRefused: Rule = {
  id: "auth-refused",
  severity: "error",
  summary: "The server rejects a valid credential.",
  fix: "Check that the `auth` settings match what the server requires. Its `WWW-Authenticate` header or its log may give the reason.",
  source,
};

export const authStatus: Rule = {
  id: "auth-status",
  severity: "error",
  summary:
    "The server rejects a bad credential with the wrong HTTP status. The client then does not know that it must sign in, or ask for more scopes.",
  fix: "Answer 401 to a missing or invalid credential, and 403 to a valid one that lacks a scope.",
  source,
};

/** Suggests a fix for a refused credential, based on the server's challenge and body. */
export function fixForRefusal(
  oauth: boolean,
  { http }: { http?: { headers: { "www-authenticate"?: string }; body: string } } = {},
): string {
  const said = `${http?.headers["www-authenticate"]} ${http?.body}`;
  if (!oauth) return "Check the API key, and the `header` and `scheme` under `auth`.";
  if (!said.includes("insufficient_scope"))
    return "The server must trust the issuer of the token, and accept its own URL as the audience. If the token is from wiretrial's test issuer (no `auth.clientId` or stored login) and the server requires the type JWT, set `auth.tokenType`.";
  return `Add ${/[ ,]scope="([^"]+)"/.exec(said)?.[1] ?? "the scopes that every request needs"} to \`auth.scopes\`.`;
}
