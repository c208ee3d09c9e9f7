import * as z from "zod";
import type { CallbackParameters } from "./issuer/types.js";
import { challengeOf, randomSecret } from "./random-secrets.js";
import { aWebAddress } from "./validate-options.js";

/** The parts of an authorization request that do not depend on the client. */
export interface AccessRequest {
  authorizationEndpoint: string | URL;
  scopes?: readonly string[];
  resource?: string | URL;
  /** Extra query parameters, such as `login_hint`. They override all others. */
  parameters?: Record<string, string>;
}

export const accessRequestShape = {
  authorizationEndpoint: aWebAddress,
  scopes: z.array(z.string()).optional(),
  resource: aWebAddress.optional(),
  parameters: z.record(z.string(), z.string()).optional(),
};

interface AuthorizationRequest extends AccessRequest {
  clientId: string;
  redirectUri: string | URL;
  codeVerifier: string;
}

/** The start of a code flow, with PKCE and a new `state`. */
export function authorizationUrl(request: AuthorizationRequest): URL {
  const url = new URL(request.authorizationEndpoint);
  const query = {
    response_type: "code",
    client_id: request.clientId,
    redirect_uri: request.redirectUri,
    scope: request.scopes?.join(" "),
    resource: request.resource,
    state: randomSecret(),
    code_challenge: challengeOf(request.codeVerifier),
    code_challenge_method: "S256",
    ...request.parameters,
  };
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, `${value}`);
  return url;
}

/** A real client drops a callback without its own `state`, so such a flow must not count as working. */
export function requireState({ searchParams }: URL, { state, error }: CallbackParameters): void {
  const sent = searchParams.get("state");
  if (!sent || state === sent) return;
  const problem = state === undefined ? "lacks the state" : "has a different state from that";
  throw new Error(`the callback ${problem} of the request${error ? `, and has the error ${error}` : ""}`);
}
