import type { AuthorizationServerMetadata } from "@modelcontextprotocol/client";
import type { RealSignIn } from "../../connection/oauth-feature.js";
import { Deadline } from "../../core/deadline.js";
import { NoVerdict } from "../../core/errors.js";
import { shortList } from "../../core/text.js";
import { type DiscoveryClient, discoverIssuers, sameIssuer } from "../discovery.js";
import { issuerFetch, REQUEST_TIMEOUT_MS } from "./issuer-requests.js";
import { signInStep } from "./sign-in-step.js";

export interface FoundIssuer {
  metadata: AuthorizationServerMetadata;
  /** What the server calls itself, and so the audience of its tokens. */
  resource: string;
  /** The scopes that the server's challenge asks for, and those that its metadata lists. */
  challengedScopes: string[];
  supportedScopes: string[];
}

/** One sign-in serves many tests, so its requests are in the log of none. */
export function clientOf({ url, headers, signal }: RealSignIn): DiscoveryClient {
  return { url, headers, emit: () => {}, deadline: () => new Deadline(REQUEST_TIMEOUT_MS, signal), anyHost: true };
}

/** Follows the server's challenge to its issuer's metadata. With `wanted`, the server must name that issuer. */
export async function findIssuer(request: RealSignIn, wanted?: string): Promise<FoundIssuer> {
  const oauth = await import("@modelcontextprotocol/client");
  const fix = "Check the URL. If the server takes a fixed key, pass that with --header.";
  const { issuer, ...found } = await signInStep("find the server's issuer", fix, async () => {
    const {
      error,
      open,
      resource,
      authorizationServers,
      challenge = "",
      scopes,
    } = await discoverIssuers(clientOf(request));
    if (error && open) throw new NoVerdict("the server asks for no credentials, and has no resource metadata");
    if (error) throw new NoVerdict(error.message, { fix: error.fix, evidence: error.evidence });
    const issuer = authorizationServers.find((each) => wanted === undefined || sameIssuer(each, wanted));
    if (issuer === undefined)
      throw new NoVerdict(`the server sends its clients to ${shortList(authorizationServers)}, and not to ${wanted}`, {
        fix: "Correct `auth.issuer`, or the server's `authorization_servers`.",
      });
    const { scope } = oauth.extractWWWAuthenticateParams(
      new Response(null, { headers: { "www-authenticate": challenge } }),
    );
    return { issuer, resource, challengedScopes: scope?.split(" ") ?? [], supportedScopes: scopes };
  });
  const metadataFix =
    "The issuer must serve RFC 8414 or OpenID metadata, whose `issuer` is exactly what the server names.";
  const metadata = await signInStep(`read the metadata of ${issuer}`, metadataFix, async () => {
    const document = await oauth.discoverAuthorizationServerMetadata(issuer, { fetchFn: issuerFetch(request.signal) });
    if (!document) throw new Error("it is at none of the well-known addresses");
    return document;
  });
  return { ...found, metadata };
}
