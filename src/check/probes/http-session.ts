import { randomUUID } from "node:crypto";
import type { Connection } from "../../connection/connection.js";
import { isSuccessStatus, post } from "../../connection/raw-http-requests.js";
import { StreamableHttp } from "../../connection/streamable-http.js";
import type { FindingDetails } from "../../rules/rule.js";
import { FOR_HTTP, needsOpen, type Probe } from "../probe.js";
import type { ProbeClient } from "../probe-client.js";

export const httpSession: Probe = {
  rule: "http-session",
  sends: "unknown and deleted session ids",
  skip(context) {
    if (!context.overHttp) return FOR_HTTP;
    return context.inventory?.handshake.supportedVersions
      ? "it is for revisions before 2026-07-28"
      : needsOpen(context);
  },
  run: async (probeClient) => sessionIds(probeClient, await probeClient.connect()),
};

async function sessionIds(probeClient: ProbeClient, { link }: Connection): Promise<FindingDetails[]> {
  const { transport } = link.rpc;
  if (!(transport instanceof StreamableHttp) || transport.session === undefined) return [];
  const { sessionHeaders, session } = transport;
  const expect404 = async (kind: string, id: string) => {
    const response = await probeClient.exchange(
      link,
      post({ id: kind, method: "ping" }, { ...sessionHeaders, "mcp-session-id": id }),
    );
    if (!response || response.status === 404) return [];
    return [{ subject: "Mcp-Session-Id", message: `${kind} session id gets ${response.status}, not 404` }];
  };
  // The invented id has the shape of a real one, since a malformed id may rightly get 400.
  const digits = randomUUID().replaceAll("-", "");
  const invented = session.replace(/[0-9a-f]{4}(?!.*[0-9a-f]{4})/, digits.slice(0, 4));
  const unknown = await expect404("an unknown", invented === session ? digits : invented);
  const deleted = await probeClient.exchange(link, { method: "DELETE", headers: sessionHeaders });
  return [...unknown, ...(isSuccessStatus(deleted?.status) ? await expect404("a deleted", session) : [])];
}
