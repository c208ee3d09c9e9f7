import type { OAuthFeature, SignIn } from "../connection/oauth-feature.js";
import { NoVerdict } from "../core/errors.js";
import { messageOf, shortList } from "../core/text.js";
import { AuthDiscoveryFailed } from "../server/credentials.js";
import { discoverIssuers, sameIssuer } from "./discovery.js";
import { randomSecret } from "./random-secrets.js";
import { renewingToken, type Token } from "./renewing-token.js";
import { issuerAt } from "./running-issuers.js";

export { signInAsClient } from "./real-issuer/client-credentials.js";
export { useLogin } from "./real-issuer/stored-login.js";
export { startIssuer } from "./running-issuers.js";

/** Nothing listens here. The code is read from the redirect. */
const REDIRECT = "http://127.0.0.1/callback";
/** A token is renewed when this fraction of its lifetime is left, so that it does not expire during a request. */
const RENEWAL_MARGIN = 0.5;

export const signIn: OAuthFeature["signIn"] = (request) => renewingToken(() => authorize(request));

/** Runs the official client's code flow, starting from the server's challenge. We simulate only the user's consent. */
async function authorize(request: SignIn): Promise<Token> {
  const { issuer, subject, scopes, claims } = request;
  const [resource, oauth] = await Promise.all([findResource(request), import("@modelcontextprotocol/client")]);
  const failed = (error: unknown) => Promise.reject(new NoVerdict(`cannot sign in: ${messageOf(error)}`));
  const flow = async () => {
    const metadata = await oauth.discoverAuthorizationServerMetadata(issuer);
    const clientMetadata = {
      client_name: "wiretrial",
      redirect_uris: [REDIRECT],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    };
    const client = {
      metadata,
      resource,
      clientInformation: await oauth.registerClient(issuer, { metadata, clientMetadata }),
    };
    const asked = { ...client, redirectUrl: REDIRECT, scope: scopes.join(" ") || undefined, state: randomSecret() };
    const { authorizationUrl, codeVerifier } = await oauth.startAuthorization(issuer, asked);
    const {
      code: authorizationCode,
      iss,
      error_description,
    } = await issuerAt(issuer).server.consent(authorizationUrl, { subject, claims });
    if (!authorizationCode) throw new Error(error_description);
    const tokenOf = ({ access_token, expires_in = 0, refresh_token: refreshToken = "" }: Granted): Token => ({
      value: access_token,
      renewAt: Date.now() + expires_in * 1000 * (1 - RENEWAL_MARGIN),
      renew: () => oauth.refreshAuthorization(issuer, { ...client, refreshToken }).then(tokenOf, failed),
    });
    return tokenOf(
      await oauth.exchangeAuthorization(issuer, {
        ...client,
        authorizationCode,
        iss,
        codeVerifier,
        redirectUri: REDIRECT,
      }),
    );
  };
  return flow().catch(failed);
}

interface Granted {
  access_token: string;
  expires_in?: number;
  refresh_token?: string;
}

/** Returns the resource to request a token for. Throws unless the server names our authorization server. */
async function findResource(request: SignIn): Promise<string> {
  const { resource, error, authorizationServers: named } = await discoverIssuers(request);
  if (error) throw new AuthDiscoveryFailed({ ...error, message: `no client can sign in: ${error.message}` });
  if (named.some((each) => sameIssuer(each, request.issuer))) return resource;
  throw new NoVerdict(
    `the server sends its clients to ${shortList(named)}, and not to wiretrial's authorization server`,
    {
      fix: "Make the server list ${issuer} under `authorization_servers`. For its real issuer, set `auth.clientId` and `auth.clientSecret`, or remove `auth` and run `wiretrial auth login`.",
    },
  );
}
