import { Deadline } from "../core/deadline.js";
import { formatDuration } from "../core/duration.js";
import { NoVerdict } from "../core/errors.js";
import { at, type JsonObject, listAt, objectAt, textAt } from "../core/json.js";
import { messageOf, show } from "../core/text.js";
import { mirroredHeaders } from "../protocol/http-headers.js";
import { ERROR_CODES, META } from "../protocol/messages.js";
import { has, isRevision, NEWEST_HANDSHAKE, type Revision, STATELESS } from "../protocol/revisions.js";
import { CLIENT_INFO, capabilitiesOf, envelopeOf, type Offer } from "./client-capabilities.js";
import { shownUrl } from "./http-client.js";
import { explainRefusal } from "./http-refusals.js";
import { describeFailure, type Reply, replyFromRefusal } from "./reply.js";
import type { CallOptions } from "./requester.js";
import type { ServerLink } from "./server-link.js";
import { StreamableHttp } from "./streamable-http.js";

/** How long the server has to accept `notifications/initialized`. */
const ACCEPT_MS = 10_000;

/** What the server reported about itself. */
export interface Handshake {
  revision: Revision;
  capabilities: JsonObject;
  serverInfo: JsonObject;
  instructions?: string;
  /** Only set in the stateless era. */
  supportedVersions?: string[];
}

/** The server answered, but refused the handshake. `otherRevision` means that another revision might work. */
export class HandshakeRefused extends Error {
  constructor(
    message: string,
    readonly otherRevision: boolean,
  ) {
    super(message);
  }
}

/** Uses the given revision. Without one, tries `initialize`, and falls back to the stateless era if the server refuses. */
export async function performHandshake(
  link: ServerLink,
  revision: Revision | undefined,
  offer: Offer,
  call: CallOptions,
) {
  const { deadline } = call;
  if (link.client && link.target.forceSse) await requireSse(link, link.client.url, deadline);
  if (revision && has(revision, "stateless")) return discover(link, offer, call);
  try {
    return await initialize(link, revision, offer, call);
  } catch (refusal) {
    if (revision || !(refusal instanceof HandshakeRefused) || !refusal.otherRevision) throw refusal;
    return discover(link, offer, call).catch((second: unknown) => {
      throw second instanceof HandshakeRefused
        ? new HandshakeRefused(`${refusal.message}; and ${second.message}`, false)
        : second;
    });
  }
}

export function initializeParams(protocolVersion: string, offer: Offer = {}): JsonObject {
  return { protocolVersion, capabilities: capabilitiesOf(offer, protocolVersion), clientInfo: CLIENT_INFO };
}

/** The first request of the handshake in a revision, with its HTTP headers. */
export function firstRequest(revision: Revision, offer: Offer = {}) {
  if (!has(revision, "stateless")) return { method: "initialize", params: initializeParams(revision, offer) };
  const [method, params] = ["server/discover", { _meta: envelopeOf(offer) }];
  return { method, params, headers: mirroredHeaders(method, params) };
}

async function requireSse(link: ServerLink, url: URL, deadline: Deadline): Promise<void> {
  const outcome = await link.useSse(deadline);
  if (outcome === true) return;
  const fix = "Check the URL, or remove `transport: sse` if the server speaks Streamable HTTP.";
  const why = outcome ? `HTTP ${outcome.status}` : `no endpoint event within ${formatDuration(deadline.limitMs)}`;
  const explained = outcome && explainRefusal(url, replyFromRefusal(outcome));
  throw explained ?? new NoVerdict(`${shownUrl(url)} is not an HTTP+SSE stream (${why})`, { fix });
}

/** Sends the first request of the handshake. If the URL refuses it, checks whether the URL is an HTTP+SSE stream. */
async function sendFirstRequest(
  link: ServerLink,
  send: () => Promise<Reply>,
  deadline: Deadline,
): Promise<Reply | "sse"> {
  const reply = await send();
  if (!reply.http || !link.client) return reply;
  const maybeSse = link.rpc.transport.name === "http" && [400, 404, 405].includes(reply.http.status) && !reply.error;
  const second = maybeSse ? await link.useSse(deadline) : undefined;
  if (second === true) return "sse";
  const mostInformative = second && (second.status === 401 || second.status === 200) ? replyFromRefusal(second) : reply;
  const explained = explainRefusal(link.client.url, mostInformative);
  if (explained) throw explained;
  return reply;
}

async function initialize(
  link: ServerLink,
  named: Revision | undefined,
  offer: Offer,
  call: CallOptions,
): Promise<Handshake> {
  const { rpc } = link;
  const { deadline, owner } = call;
  const asked = named ?? NEWEST_HANDSHAKE;
  const reply = await sendFirstRequest(
    link,
    () => rpc.request("initialize", initializeParams(asked, offer), { deadline, owner }),
    deadline,
  );
  if (reply === "sse") return initialize(link, named, offer, call);
  const { result, error, http } = reply;
  if (!result) {
    const broke = error?.code === ERROR_CODES.internal || http?.status === 500;
    throw new HandshakeRefused(`the server refuses initialize for ${asked} with ${describeFailure(reply)}`, !broke);
  }
  const revision = result.protocolVersion;
  if (!isRevision(revision) || has(revision, "stateless")) {
    const picked = `the server answers initialize with the revision ${show(revision)}`;
    throw new HandshakeRefused(
      `${picked}, which ${revision === STATELESS ? "has no initialize" : "MCP does not have"}`,
      revision === STATELESS,
    );
  }
  if (named && revision !== named)
    throw new HandshakeRefused(`the server picks ${revision} when asked for ${named}`, true);
  if (rpc.transport instanceof StreamableHttp) rpc.transport.negotiated(revision);
  await sendInitialized(link, deadline);
  if (rpc.transport instanceof StreamableHttp) await rpc.transport.listen();
  const [capabilities, serverInfo] = [objectAt(result, "capabilities"), objectAt(result, "serverInfo")];
  return { revision, capabilities, serverInfo, instructions: textAt(result, "instructions") };
}

async function sendInitialized({ rpc }: ServerLink, { signal, limitMs }: Deadline): Promise<void> {
  const method = "notifications/initialized";
  const posted = rpc.post({ method }).then(
    // Ignore 401 and 403. A server that allows only `initialize` without credentials refuses the test's next request too.
    (refusal) => (refusal && ![401, 403].includes(refusal.status) ? describeFailure(replyFromRefusal(refusal)) : ""),
    (error: unknown) => rpc.explainBreak(error).then(() => (rpc.broken ? "" : messageOf(error))),
  );
  const acceptDeadline = new Deadline(Math.min(limitMs, ACCEPT_MS), signal);
  const got =
    (await acceptDeadline.race(posted)) ?? `no HTTP response within ${formatDuration(acceptDeadline.limitMs)}`;
  if (got) rpc.emit({ type: "misdelivery", method, how: `${method} gets ${got}, not 202` });
}

async function discover(link: ServerLink, offer: Offer, { deadline, owner }: CallOptions): Promise<Handshake> {
  const { method, params, headers } = firstRequest(STATELESS, offer);
  const send = () => link.rpc.request(method, params, { deadline, owner, headers });
  const reply = link.rpc.transport.name === "sse" ? "sse" : await sendFirstRequest(link, send, deadline);
  if (reply === "sse") throw new HandshakeRefused(`the HTTP+SSE transport does not carry ${STATELESS}`, true);
  const { result } = reply;
  const refuse = (how: string) => new HandshakeRefused(`the server does not speak ${STATELESS}: ${how}`, true);
  if (!result) throw refuse(`it answers ${method} with ${describeFailure(reply)}`);
  const supportedVersions = listAt(result, "supportedVersions").map(String);
  if (!supportedVersions.includes(STATELESS))
    throw refuse(`its supportedVersions are ${show(at(result, "supportedVersions"))}`);
  return {
    revision: STATELESS,
    capabilities: objectAt(result, "capabilities"),
    serverInfo: objectAt(result, "_meta", META.serverInfo),
    instructions: textAt(result, "instructions"),
    supportedVersions,
  };
}
