import type { Deadline } from "../core/deadline.js";
import { NoVerdict } from "../core/errors.js";
import { isObject, type JsonObject, parseJson } from "../core/json.js";
import { isLoopback } from "../environment/loopback.js";
import { HttpClient } from "./http-client.js";
import type { Emit } from "./transport.js";

const LONGEST_DOCUMENT = 2 ** 20;

/** A JSON document, or why there is none. `elsewhere` says that it is on another host than the server, and was not fetched. */
export type Fetched = { document: JsonObject } | { unresolved: string; elsewhere?: boolean };

/** The `resource_metadata` of a `WWW-Authenticate` header. */
export function metadataAddressIn(challenge: string): string | undefined {
  const [, quoted, bare] = /resource_metadata\s*=\s*(?:"([^"]*)"|([^\s,]+))/i.exec(challenge) ?? [];
  return quoted ?? bare;
}

/** Gets a server's metadata, which must have `key`. No credential goes with the request. */
export async function fetchMetadata(
  address: string,
  key: string,
  server: URL,
  deadline: Deadline,
  emit: Emit,
): Promise<Fetched> {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) return { unresolved: "it is no absolute HTTP URL" };
  if (url.hostname !== server.hostname && !(isLoopback(url) && isLoopback(server)))
    return { unresolved: "it is on another host, and was not fetched", elsewhere: true };
  const client = new HttpClient(url, {}, { emit, overflow: () => {} });
  const get = async (): Promise<Fetched> => {
    const response = await client.exchange({ method: "GET", headers: { accept: "application/json" } });
    if (response.status !== 200) return { unresolved: `HTTP ${response.status}` };
    const document = parseJson(await client.text(response, LONGEST_DOCUMENT));
    return isObject(document) && typeof document[key] === "string"
      ? { document }
      : { unresolved: `it is no JSON object with a "${key}"` };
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
