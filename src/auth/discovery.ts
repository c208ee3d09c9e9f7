import { HttpClient } from "../connection/http-client.js";
import type { SignIn } from "../connection/oauth-feature.js";
import { firstHttpRequest, isSuccessStatus } from "../connection/raw-http-requests.js";
import { type Fetched, fetchMetadata, metadataAddressIn, wellKnownAddresses } from "../connection/resource-metadata.js";
import { NoVerdict } from "../core/errors.js";
import { type JsonObject, listAt } from "../core/json.js";
import { DEFAULT_LIMITS } from "../core/limits.js";
import { show } from "../core/text.js";
import type { FindingDetails } from "../rules/rule.js";

export interface DiscoveryClient extends Pick<SignIn, "url" | "headers" | "emit" | "deadline"> {
  /** Also fetches metadata from another host than the server's. */
  anyHost?: boolean;
}

/** What a client with no token learns of a server. */
export interface Discovery {
  /** The server accepts a handshake without a token. */
  open?: boolean;
  /** The `WWW-Authenticate` header of the server's 401. */
  challenge?: string;
  /** The URL of the resource metadata. `announced` says whether the challenge named it. */
  address: string;
  announced: boolean;
  /** The metadata's `resource`, if it names this server. */
  resource?: string;
  authorizationServers: string[];
  /** The metadata's `scopes_supported`. */
  scopes: string[];
  /** Why a client cannot continue. */
  error?: FindingDetails;
}

export const sameIssuer = (a: string, b: string) => a.replace(/\/$/, "") === b.replace(/\/$/, "");

/** Follows RFC 9728 as MCP's clients do: the address in the challenge, or else the two well-known ones. */
export async function discover(client: DiscoveryClient): Promise<Discovery> {
  const { url, emit, deadline, anyHost } = client;
  const { status, challenge: said } = await knock(client);
  const [challenge, open] = [status === 401 ? said : undefined, isSuccessStatus(status)];
  const named = metadataAddressIn(challenge ?? "");
  const [usual, root] = wellKnownAddresses(url);
  let address = named ?? usual;
  const get = (each: string) => fetchMetadata(each, "resource", (anyHost && URL.parse(each)) || url, deadline(), emit);
  let fetched: Fetched = await get(address);
  if (named === undefined && !("document" in fetched)) {
    const atRoot = await get(root);
    if ("document" in atRoot) [address, fetched] = [root, atRoot];
  }
  const found = { challenge, open, address, announced: named !== undefined, authorizationServers: [], scopes: [] };
  if ("document" in fetched) {
    const scopes = listAt(fetched.document, "scopes_supported").map(String);
    return { ...found, scopes, ...read(fetched.document, address, url) };
  }
  const error: FindingDetails = {
    subject: "resource metadata",
    message:
      named === undefined
        ? "no challenge names the resource metadata, and it is not at its well-known address"
        : `the resource metadata at ${address} does not resolve`,
    evidence: named === undefined ? `${address}: ${fetched.unresolved}` : fetched.unresolved,
    fix: fetched.elsewhere
      ? "Check the resource metadata yourself. wiretrial does not fetch it from another host."
      : `Serve the JSON of RFC 9728 at ${address}, with no credential needed.`,
    severity: fetched.elsewhere ? "note" : undefined,
  };
  return { ...found, error };
}

/** Like `discover`, for a client that wants to sign in. Before 2025-06-18, the server itself publishes its issuer's metadata. */
export async function discoverIssuers(client: DiscoveryClient): Promise<Discovery & { resource: string }> {
  const { url, emit, deadline } = client;
  const discovery = await discover(client);
  const found = { ...discovery, resource: discovery.resource ?? url.origin + url.pathname };
  if (!found.error || found.announced) return found;
  const address = `${url.origin}/.well-known/oauth-authorization-server`;
  const older = await fetchMetadata(address, "issuer", url, deadline(), emit);
  return "document" in older
    ? { ...found, error: undefined, authorizationServers: [`${older.document.issuer}`] }
    : found;
}

function read(
  metadata: JsonObject,
  address: string,
  url: URL,
): Pick<Discovery, "resource" | "authorizationServers" | "error"> {
  const resource = `${metadata.resource}`;
  const authorizationServers = listAt(metadata, "authorization_servers").map(String);
  const metadataError = (message: string, fix: string) => ({
    subject: "resource metadata",
    message,
    evidence: `at ${address}`,
    fix,
  });
  if (!covers(resource, url)) {
    const message = `the resource metadata names ${show(resource)}, which is not this server, so clients refuse it`;
    return {
      authorizationServers,
      error: metadataError(message, `Set its "resource" to ${url.origin}${url.pathname}.`),
    };
  }
  const none = metadataError(
    "the resource metadata names no authorization server",
    'List the issuer under "authorization_servers".',
  );
  return { resource, authorizationServers, error: authorizationServers.length > 0 ? undefined : none };
}

/** The official clients accept the server's URL as the resource, or a parent path on the same origin. */
function covers(resource: string, url: URL): boolean {
  const named = URL.parse(resource);
  const folder = ({ pathname }: URL) => pathname.replace(/\/?$/, "/");
  return named?.origin === url.origin && folder(url).startsWith(folder(named));
}

/** Sends the opening request of each transport, until one is accepted or gets a 401. Gives that answer, or else the first. */
export async function knock({ url, headers, emit, deadline }: DiscoveryClient, authorization?: string) {
  const client = new HttpClient(
    url,
    { ...headers, authorization },
    { emit, overflow: () => {}, limits: DEFAULT_LIMITS },
  );
  const ask = async (transport: "http" | "sse") => {
    const response = await deadline().race(client.exchange(firstHttpRequest(transport)));
    if (!response)
      throw new NoVerdict(
        `the server does not answer a request that has ${authorization ? "a token" : "no credentials"}`,
        { fix: "Check that the server is up, and read its log." },
      );
    const { "www-authenticate": challenge, "mcp-session-id": session } = response.stream.headers;
    // A server may allow a user only so many sessions. How it takes the end of one is not the question here.
    if (authorization && session) {
      const ending = client.exchange({ method: "DELETE", headers: { "mcp-session-id": `${session}` } });
      await deadline().race(ending.catch(() => {}));
    }
    return { status: response.status, challenge };
  };
  const isDecided = ({ status }: { status: number }) => status === 401 || isSuccessStatus(status);
  try {
    const first = await ask("http");
    return isDecided(first) ? first : ([await ask("sse")].find(isDecided) ?? first);
  } finally {
    client.close();
  }
}
