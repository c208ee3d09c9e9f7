import { randomUUID } from "node:crypto";
import type { Connection } from "../../connection/connection.js";
import { initializeParams } from "../../connection/handshake.js";
import type { HttpRequest } from "../../connection/http-client.js";
import { envelopeOf } from "../../connection/offer.js";
import { POST_HEADERS, StreamableHttp } from "../../connection/streamable-http.js";
import { Skipped } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { messageOf } from "../../core/text.js";
import { mirroredHeaders } from "../../protocol/http-headers.js";
import { has, NEWEST_HANDSHAKE, STATELESS } from "../../protocol/revisions.js";
import type { Sighting } from "../../rules/rule.js";
import { type Bench, isSilence } from "../bench.js";
import { needsOpen, needsStateless, needsStreamableHttp, ordinaryMethod, type Probe } from "../probe.js";
import type { Survey } from "../survey.js";

const FOR_HTTP = "it is for HTTP";
const served = (status = 0) => status >= 200 && status < 300;

function post(message: JsonObject, headers: HttpRequest["headers"] = {}): HttpRequest {
  return {
    method: "POST",
    headers: { ...POST_HEADERS, ...headers },
    body: JSON.stringify({ jsonrpc: "2.0", ...message }),
  };
}

/** The first request of a new client. */
export function openingRequest(survey: Survey | undefined, headers: HttpRequest["headers"] = {}): HttpRequest {
  const revision = survey?.opening.revision ?? NEWEST_HANDSHAKE;
  if (survey?.transport === "sse") return { method: "GET", headers: { accept: "text/event-stream", ...headers } };
  if (!has(revision, "stateless"))
    return post({ id: 1, method: "initialize", params: initializeParams(revision) }, headers);
  const [method, params] = ["server/discover", { _meta: envelopeOf({}) }];
  return post({ id: 1, method, params }, { ...mirroredHeaders(method, params), ...headers });
}

export const httpOrigin: Probe = {
  rule: "http-origin",
  skip: (circumstances) => needsOpen(circumstances) ?? (circumstances.overHttp ? undefined : FOR_HTTP),
  async run(bench, { survey }) {
    const origin = "http://foreign.invalid";
    const response = await bench.exchange(await bench.link({ stream: false }), openingRequest(survey, { origin }));
    return served(response?.status)
      ? [{ subject: "Origin", message: `a request with Origin: ${origin} gets ${response?.status}` }]
      : [];
  },
};

export const httpSession: Probe = {
  rule: "http-session",
  skip(circumstances) {
    if (!circumstances.overHttp) return FOR_HTTP;
    return circumstances.survey?.opening.supportedVersions ? "it is for the older era" : needsOpen(circumstances);
  },
  async run(bench) {
    const first = await bench.connect();
    return [...(await secondClient(bench, first)), ...(await sessionIds(bench, first))];
  },
};

async function secondClient(bench: Bench, first: Connection): Promise<Sighting[]> {
  const subject = "second client";
  const works = async (connection: Connection) => {
    const reply = await bench.request(connection, "ping");
    return !isSilence(reply) && !reply.http;
  };
  if (!(await works(first))) return [];
  try {
    const second = await bench.connect(undefined, (target) => ({ ...target, launch: undefined }));
    if (!(await works(second))) return [{ subject, message: "a second client opens, but gets no answers" }];
  } catch (error) {
    if (error instanceof Skipped) throw error;
    return [{ subject, message: "a second client cannot open", evidence: messageOf(error) }];
  }
  return (await works(first))
    ? []
    : [{ subject, message: "once a second client has opened, the first gets no answers" }];
}

async function sessionIds(bench: Bench, { link }: Connection): Promise<Sighting[]> {
  const { transport } = link.rpc;
  if (!(transport instanceof StreamableHttp) || transport.session === undefined) return [];
  const { sessionHeaders, session } = transport;
  const expect404 = async (kind: string, id: string) => {
    const response = await bench.exchange(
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
  const deleted = await bench.exchange(link, { method: "DELETE", headers: sessionHeaders });
  return [...unknown, ...(served(deleted?.status) ? await expect404("a deleted", session) : [])];
}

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
