import * as oauth from "@modelcontextprotocol/client";
import type { RealSignIn } from "../../connection/oauth-feature.js";
import { Deadline } from "../../core/deadline.js";
import { formatDuration } from "../../core/duration.js";
import { NoVerdict } from "../../core/errors.js";
import { randomSecret } from "../random-secrets.js";
import { listenForCallback } from "./callback-listener.js";
import { type FoundIssuer, findIssuer } from "./find-issuer.js";
import { acceptTokens, issuerFetch, secureUrl } from "./issuer-requests.js";
import type { Login } from "./login-file.js";
import { signInStep } from "./sign-in-step.js";
import { refusalOf } from "./token-refusal.js";

export interface LoginRequest extends RealSignIn {
  /** A client that the issuer knows already. Without one, a new client is registered. */
  client?: Login["client"];
  scopes?: string[];
  callbackPort?: number;
  /** How long the user may take in the browser. */
  timeoutMs: number;
  /** Sends the user to the issuer's page. */
  visit(page: URL): void;
}

const OWN_CLIENT =
  "Register a client at the issuer with the redirect URI http://127.0.0.1:PORT/callback, and pass --client-id and --callback-port.";

/** Runs the official client's code flow through the user's browser, and gives tokens that the server has accepted. */
export async function logIn(request: LoginRequest): Promise<Login> {
  const found = await findIssuer(request);
  const state = randomSecret();
  const callback = await signInStep("listen for the browser", "Choose another --callback-port.", () =>
    listenForCallback(state, request.callbackPort),
  );
  try {
    const { metadata, resource } = found;
    const { redirectUri } = callback;
    const { redactor, signal, timeoutMs } = request;
    const scope = scopeOf(found, request.scopes);
    const fetchFn = issuerFetch(signal);
    const client =
      request.client ??
      (await signInStep(`register a client at ${metadata.issuer}`, OWN_CLIENT, () =>
        oauth.registerClient(metadata.issuer, {
          metadata,
          clientMetadata: describeClient(redirectUri, found),
          scope,
          fetchFn,
        }),
      ));
    redactor.add(client.client_secret ?? "", "the client's secret");
    const shared = { metadata, resource, clientInformation: client };
    const approvalFix = "Try again. If the issuer refuses a scope, name the right ones with --scope.";
    const approval = await signInStep("get your approval in the browser", approvalFix, async () => {
      const asked = { ...shared, redirectUrl: redirectUri, scope, state };
      const { authorizationUrl, codeVerifier } = await oauth.startAuthorization(metadata.issuer, asked);
      request.visit(secureUrl(authorizationUrl));
      const query = await new Deadline(timeoutMs, signal).race(callback.received);
      if (query) return { ...readCallback(query, found), codeVerifier };
      throw new NoVerdict(`it did not come back within ${formatDuration(timeoutMs)}`, {
        fix: `If the issuer's page showed an error, check that the client may redirect to ${redirectUri}. To wait longer, pass --timeout.`,
      });
    });
    redactor.add(approval.authorizationCode, "the authorization code");
    const exchangeFix = "If the client has a secret, pass it with --client-secret. The issuer's log may say more.";
    const tokens = await signInStep("exchange the code for a token", exchangeFix, async () =>
      acceptTokens(
        await oauth.exchangeAuthorization(metadata.issuer, { ...shared, ...approval, redirectUri, fetchFn }),
        redactor,
      ),
    );
    await signInStep("connect with the new token", "Check that the server is up.", async () => {
      const refusal = await refusalOf(tokens.accessToken, request);
      if (refusal) throw refusal;
    });
    return { resource, metadata, client, ...tokens };
  } finally {
    await callback.close();
  }
}

/** The user's scopes, or else the server's, as MCP orders them. OpenID issuers give a refresh token only for `offline_access`. */
function scopeOf({ metadata, challengedScopes, supportedScopes }: FoundIssuer, given?: string[]): string | undefined {
  const scopes = given ?? (challengedScopes.length > 0 ? challengedScopes : supportedScopes);
  // Asked for alone, it would replace the issuer's default scopes.
  const offline = scopes.length > 0 && metadata.scopes_supported?.includes("offline_access") ? ["offline_access"] : [];
  return [...new Set([...scopes, ...offline])].join(" ") || undefined;
}

function describeClient(redirectUri: string, { metadata }: FoundIssuer): oauth.OAuthClientMetadata {
  const methods = metadata.token_endpoint_auth_methods_supported ?? ["none"];
  const canRefresh = metadata.grant_types_supported?.includes("refresh_token") ?? true;
  return {
    client_name: "wiretrial",
    application_type: "native",
    redirect_uris: [redirectUri],
    response_types: ["code"],
    grant_types: ["authorization_code", ...(canRefresh ? ["refresh_token"] : [])],
    token_endpoint_auth_method: ["none", "client_secret_post"].find((each) => methods.includes(each)),
  };
}

/** An answer from another issuer is refused before its code or its error is looked at (RFC 9207). */
function readCallback(query: URLSearchParams, { metadata }: FoundIssuer) {
  const { iss, code, error = "the answer has no code", error_description = "" } = Object.fromEntries(query);
  const issParameterSupported = metadata.authorization_response_iss_parameter_supported === true;
  oauth.validateAuthorizationResponseIssuer({ iss, expectedIssuer: metadata.issuer, issParameterSupported });
  if (!code) throw new oauth.OAuthError(error, error_description);
  return { authorizationCode: code, iss };
}
