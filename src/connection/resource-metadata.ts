import type { Deadline } from "../core/deadline.js";
import { NoVerdict } from "../core/errors.js";
import { isObject, type JsonObject, parseJson } from "../core/json.js";
import { DEFAULT_LIMITS } from "../core/limits.js";
import { isLoopback } from "../environment/loopback.js";
import { HttpClient, shownUrl } from "./http-client.js";
import type { Emit } from "./transport.js";

const LONGEST_DOCUMENT = 2 ** 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 5;

/** A JSON document, or the reason why there is none. `elsewhere` means that it was not fetched, since it is on another host. */
export type Fetched = { document: JsonObject } | { unresolved: string; elsewhere?: boolean };

/** The `resource_metadata` of a `WWW-Authenticate` header. */
export function metadataAddressIn(challenge: string): string | undefined {
  const [, quoted, bare] = /resource_metadata\s*=\s*(?:"([^"]*)"|([^\s,]+))/i.exec(challenge) ?? [];
  return quoted ?? bare;
}

/** Where clients look for the resource metadata if no challenge names it, in their order. */
export function wellKnownAddresses({ origin, pathname }: URL): [forPath: string, atRoot: string] {
  const atRoot = `${origin}/.well-known/oauth-protected-resource`;
  return [atRoot + pathname.replace(/\/$/, ""), atRoot];
}

/** Fetches a server's metadata, which must have `key`. Sends no credentials, and follows no redirect to another origin. */
export async function fetchMetadata(
  address: string,
  key: string,
  server: URL,
  deadline: Deadline,
  emit: Emit,
): Promise<Fetched> {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) return { unresolved: "it is not an absolute HTTP URL" };
  if (url.hostname !== server.hostname && !(isLoopback(url) && isLoopback(server)))
    return { unresolved: "it is on another host, and was not fetched", elsewhere: true };
  // The client follows a 307 or 308 itself, so track the last URL, which a relative `Location` is resolved against.
  let last = url.href;
  const track: Emit = (event) => {
    if (event.type === "http") last = event.url;
    emit(event);
  };
  const client = new HttpClient(url, {}, { emit: track, overflow: () => {}, limits: DEFAULT_LIMITS });
  const get = async (from = url, redirects = 0): Promise<Fetched> => {
    const response = await client.exchange({ method: "GET", url: from, headers: { accept: "application/json" } });
    const { location } = response.stream.headers;
    const next = REDIRECTS.includes(response.status) && location ? URL.parse(location, last) : null;
    if (next) {
      response.stream.resume();
      if (next.origin !== url.origin)
        return { unresolved: `it redirects to ${shownUrl(next)}, which is another origin, and was not fetched` };
      if (redirects === MAX_REDIRECTS) return { unresolved: `it redirects more than ${MAX_REDIRECTS} times` };
      return get(next, redirects + 1);
    }
    if (response.status !== 200) return { unresolved: `HTTP ${response.status}` };
    const document = parseJson(await client.text(response, LONGEST_DOCUMENT));
    return isObject(document) && typeof document[key] === "string"
      ? { document }
      : { unresolved: `it is not a JSON object with a "${key}"` };
  };
  try {
    return (await deadline.race(get())) ?? { unresolved: "no answer" };
  } catch (error) {
    if (error instanceof NoVerdict) return { unresolved: error.message };
    throw error;
  } finally {
    client.close();
  }
}
