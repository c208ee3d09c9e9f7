import { envelopeOf } from "../../connection/client-capabilities.js";
import { initializeParams } from "../../connection/handshake.js";
import { firstHttpRequest, isSuccessStatus, post } from "../../connection/raw-http-requests.js";
import type { ServerLink } from "../../connection/server-link.js";
import type { StreamableHttp } from "../../connection/streamable-http.js";
import { TestFailed } from "../../core/errors.js";
import { mirroredHeaders } from "../../protocol/http-headers.js";
import { has, NEWEST_HANDSHAKE, specPage } from "../../protocol/revisions.js";
import type { FindingDetails } from "../../rules/rule.js";
import { FOR_HTTP, needsOpen, needsStreamableHttp, type Probe } from "../probe.js";
import { isMissingReply, type ProbeClient } from "../probe-client.js";

export const httpOrigin: Probe = {
  rule: "http-origin",
  sends: "a request with a foreign Origin",
  skip: (context) => needsOpen(context) ?? (context.overHttp ? undefined : FOR_HTTP),
  async run(probeClient, { inventory }) {
    const origin = "http://foreign.invalid";
    const response = await probeClient.exchange(
      await probeClient.link({ stream: false }),
      firstHttpRequest(inventory?.transport, inventory?.handshake.revision, { origin }),
    );
    const status = response?.status ?? 403;
    const message = `a request with Origin: ${origin} gets ${status}`;
    if (isSuccessStatus(status)) return [{ subject: "Origin", message }];
    const needs403 = has(inventory?.handshake.revision ?? NEWEST_HANDSHAKE, "originStatus");
    return needs403 && status !== 403 ? [{ subject: "Origin", message: `${message}, not 403` }] : [];
  },
};

export const httpResponse: Probe = {
  rule: "http-response",
  sends: "a notification, an unknown revision and a GET",
  skip: (context) => (context.overHttp ? needsStreamableHttp(context) : FOR_HTTP),
  async run(probeClient, { inventory }) {
    // A connection would already have sent the notification and the GET, and a server may refuse a repeat. So use a bare link.
    const link = await probeClient.link();
    if (inventory?.handshake.supportedVersions) return statelessNotification(probeClient, link);
    const revision = inventory?.handshake.revision ?? NEWEST_HANDSHAKE;
    const opened = await probeClient.send(link, "initialize", initializeParams(revision));
    if (isMissingReply(opened) || !opened.result) throw new TestFailed("initialize got no result");
    const transport = link.rpc.transport as StreamableHttp;
    transport.negotiated(revision);
    const { session, sessionHeaders } = transport;
    const found: FindingDetails[] = [];
    const subject = "notifications/initialized";
    const notified = await probeClient.exchange(link, post({ method: subject }, sessionHeaders));
    // An error status here stops every client, so the first connection has already reported it.
    if (isSuccessStatus(notified?.status) && notified?.status !== 202)
      found.push({ subject, message: `a notification gets ${notified?.status}, not 202` });
    if (has(revision, "versionHeader")) {
      const headers = { ...sessionHeaders, "mcp-protocol-version": "2023-01-01" };
      const status =
        (await probeClient.exchange(link, post({ id: "version", method: "ping" }, headers)))?.status ?? 400;
      if (status !== 400)
        found.push({
          subject: "MCP-Protocol-Version",
          severity: "warning",
          message: `a request whose header names a revision that does not exist gets ${status}, not 400`,
          fix: "Answer 400 to an `MCP-Protocol-Version` that the server does not support.",
          source: specPage("2025-11-25", "basic/transports#protocol-version-header"),
        });
    }
    const stream = await probeClient.exchange(link, {
      method: "GET",
      headers: { accept: "text/event-stream", ...sessionHeaders },
    });
    // Without sessions, 409 says that another client holds the one stream.
    const refusals = session === undefined ? [405, 409] : [405];
    if (
      stream &&
      !refusals.includes(stream.status) &&
      !(stream.status === 200 && stream.contentType === "text/event-stream")
    ) {
      const message = `GET returns ${stream.status}${isSuccessStatus(stream.status) ? ` of the type "${stream.contentType}"` : ""}, not a stream or 405`;
      found.push({
        subject: "GET",
        severity: "warning",
        message,
        fix: "Answer 405 if the server has no stream to offer.",
      });
    }
    return found;
  },
};

/** The stateless era needs no notification over HTTP. A server may refuse one, but if it accepts one, then with 202. */
async function statelessNotification(probeClient: ProbeClient, link: ServerLink): Promise<FindingDetails[]> {
  const [method, params] = ["notifications/cancelled", { requestId: 1, _meta: envelopeOf({}) }];
  const status = (await probeClient.exchange(link, post({ method, params }, mirroredHeaders(method, params))))?.status;
  return isSuccessStatus(status) && status !== 202
    ? [{ subject: method, severity: "warning", message: `a notification gets ${status}, not 202` }]
    : [];
}
