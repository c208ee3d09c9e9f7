import { firstHttpRequest } from "../../connection/raw-http-requests.js";
import { fetchMetadata, metadataAddressIn, wellKnownAddresses } from "../../connection/resource-metadata.js";
import type { ServerTarget } from "../../connection/server-link.js";
import { TestSkipped } from "../../core/errors.js";
import { isSecretName } from "../../core/secret-detection.js";
import { FOR_HTTP, NOT_OPEN, type Probe, runsOnce } from "../probe.js";

function withoutCredentials(target: ServerTarget): ServerTarget {
  const url = target.url && new URL(target.url);
  if (url) url.username = url.password = "";
  for (const name of [...(url?.searchParams.keys() ?? [])].filter(isSecretName)) url?.searchParams.delete(name);
  return { ...target, url, headers: {}, credentials: undefined };
}

export const authChallenge: Probe = {
  rule: "auth-challenge",
  sends: "a request without credentials",
  // Runs even if the handshake failed, since a 401 may be the cause.
  skip: (context) => (context.overHttp ? context.inventory && runsOnce(context) : FOR_HTTP),
  async run(probeClient, { inventory, facts }) {
    const link = await probeClient.link({ change: withoutCredentials, stream: false });
    const response = await probeClient.exchange(
      link,
      firstHttpRequest(inventory?.transport, inventory?.handshake.revision),
    );
    if (response && response.status < 500) facts.signIn = response.status < 400 ? "none" : "other";
    if (!link.client || response?.status !== 401)
      throw new TestSkipped(inventory ? "the server asks for no credentials" : NOT_OPEN);
    const { url } = link.client;
    const get = (address: string, key = "resource") =>
      fetchMetadata(address, key, url, probeClient.deadline(link), link.rpc.emit);
    const subject = "WWW-Authenticate";
    const challenge = response.stream.headers["www-authenticate"];
    const address = challenge && metadataAddressIn(challenge);
    if (!address) {
      // Before 2025-06-18, the server itself publishes its issuer's metadata.
      const issuer = get(`${url.origin}/.well-known/oauth-authorization-server`, "authorization_endpoint");
      const all = await Promise.all([...wellKnownAddresses(url).map((each) => get(each)), issuer]);
      if (all.some((each) => "document" in each)) facts.signIn = "oauth";
      return challenge ? [] : [{ subject, message: "a 401 has no WWW-Authenticate header" }];
    }
    const fetched = await get(address);
    if ("document" in fetched || fetched.elsewhere) facts.signIn = "oauth";
    if ("document" in fetched) return [];
    const where = `the resource metadata at ${address}`;
    return fetched.elsewhere
      ? [
          {
            subject,
            severity: "note",
            message: `${where} is on another host, and was not fetched`,
            fix: "Check the resource metadata yourself. wiretrial does not fetch it from another host.",
          },
        ]
      : [{ subject, message: `${where} does not resolve`, evidence: fetched.unresolved }];
  },
};
