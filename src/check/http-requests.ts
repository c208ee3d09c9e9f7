import { initializeParams } from "../connection/handshake.js";
import type { HttpRequest } from "../connection/http-client.js";
import { envelopeOf } from "../connection/offer.js";
import { POST_HEADERS } from "../connection/streamable-http.js";
import type { JsonObject } from "../core/json.js";
import { mirroredHeaders } from "../protocol/http-headers.js";
import { has, NEWEST_HANDSHAKE } from "../protocol/revisions.js";
import type { Survey } from "./survey.js";

export const served = (status = 0) => status >= 200 && status < 300;

export function post(message: JsonObject, headers: HttpRequest["headers"] = {}): HttpRequest {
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
