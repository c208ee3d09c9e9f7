import type { OAuthFeature } from "../../connection/oauth-feature.js";
import { renewingToken, type Token } from "../renewing-token.js";
import { findIssuer } from "./find-issuer.js";
import { acceptTokens, issuerFetch } from "./issuer-requests.js";
import { signInStep } from "./sign-in-step.js";

const FIX =
  "Check `auth.clientId`, `auth.clientSecret` and `auth.scopes`. The issuer must allow this client the client_credentials grant.";

export const signInAsClient: OAuthFeature["signInAsClient"] = (request, { clientId, clientSecret, issuer, scopes }) =>
  renewingToken(async () => {
    const oauth = await import("@modelcontextprotocol/client");
    const { metadata, resource, challengedScopes } = await findIssuer(request, issuer);
    const provider = new oauth.ClientCredentialsProvider({ clientId, clientSecret, expectedIssuer: metadata.issuer });
    const scope = (scopes ?? challengedScopes).join(" ") || undefined;
    const renew = (): Promise<Token> =>
      signInStep(`get a token for the client ${clientId} from ${metadata.issuer}`, FIX, async () => {
        const fetchFn = issuerFetch(request.signal);
        const granted = await oauth.fetchToken(provider, metadata.issuer, { metadata, resource, scope, fetchFn });
        const { accessToken, renewAt = Infinity } = acceptTokens(granted, request.redactor);
        return { value: accessToken, renewAt, renew };
      });
    return renew();
  });
