import { openingRequest, post, served } from "../../connection/bare-requests.js";
import { envelopeOf } from "../../connection/offer.js";
import type { StreamableHttp } from "../../connection/streamable-http.js";
import { STATELESS } from "../../protocol/revisions.js";
import type { Sighting } from "../../rules/rule.js";
import { FOR_HTTP, needsOpen, needsStateless, needsStreamableHttp, ordinaryMethod, type Probe } from "../probe.js";

export const httpOrigin: Probe = {
  rule: "http-origin",
  skip: (circumstances) => needsOpen(circumstances) ?? (circumstances.overHttp ? undefined : FOR_HTTP),
  async run(bench, { survey }) {
    const origin = "http://foreign.invalid";
    const response = await bench.exchange(
      await bench.link({ stream: false }),
      openingRequest(survey?.transport, survey?.opening.revision, { origin }),
    );
    return served(response?.status)
      ? [{ subject: "Origin", message: `a request with Origin: ${origin} gets ${response?.status}` }]
      : [];
  },
};

export const httpResponse: Probe = {
  rule: "http-response",
  skip: (circumstances) => (circumstances.overHttp ? needsStreamableHttp(circumstances) : FOR_HTTP),
  async run(bench) {
    const { link, stateless } = await bench.connect();
    const { sessionHeaders } = link.rpc.transport as StreamableHttp;
    if (stateless) return [];
    const sightings: Sighting[] = [];
    const subject = "notifications/initialized";
    const notified = await bench.exchange(link, post({ method: subject }, sessionHeaders));
    // A server may refuse a notification that it has had already.
    if (served(notified?.status) && notified?.status !== 202)
      sightings.push({ subject, message: `a notification gets ${notified?.status}, not 202` });
    const stream = await bench.exchange(link, {
      method: "GET",
      headers: { accept: "text/event-stream", ...sessionHeaders },
    });
    // 409 says that the stream which we opened earlier is still there.
    if (
      stream &&
      ![405, 409].includes(stream.status) &&
      !(stream.status === 200 && stream.contentType === "text/event-stream")
    ) {
      const message = `GET gives ${stream.status}${served(stream.status) ? ` of the type "${stream.contentType}"` : ""}, not a stream or 405`;
      sightings.push({
        subject: "GET",
        severity: "warning",
        message,
        fix: "Answer 405 if the server has no stream to offer.",
      });
    }
    return sightings;
  },
};

export const httpHeaders: Probe = {
  rule: "http-headers",
  late: true,
  skip: (circumstances) => needsStreamableHttp(circumstances) ?? needsStateless(circumstances),
  async run(bench, { survey }) {
    const link = await bench.link();
    const method = ordinaryMethod(survey);
    const sightings: Sighting[] = [];
    for (const [kind, header] of [
      ["missing", undefined],
      ["mismatched", "prompts/list"],
    ]) {
      const headers = { "mcp-protocol-version": STATELESS, "mcp-method": header };
      const response = await bench.exchange(link, post({ id: 1, method, params: { _meta: envelopeOf({}) } }, headers));
      const body =
        response &&
        served(response.status) &&
        link.client &&
        (await bench.deadline(link).race(link.client.text(response, 1000)));
      // A stream that stays open, or any body but an error, is the request being served.
      if (served(response?.status) && !/"error"\s*:\s*\{/.test(body || "")) {
        sightings.push({ subject: "Mcp-Method", message: `${method} is served with a ${kind} Mcp-Method header` });
      }
    }
    return sightings;
  },
};
