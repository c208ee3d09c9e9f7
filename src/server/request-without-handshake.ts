import type { Caller } from "../config/callers.js";
import { envelopeOf } from "../connection/client-capabilities.js";
import type { Reply } from "../connection/reply.js";
import { callFor } from "../connection/requester.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Owner } from "../core/request-owner.js";
import { mirroredHeaders } from "../protocol/http-headers.js";
import { has, NEWEST_HANDSHAKE } from "../protocol/revisions.js";
import type { Server } from "./server.js";

/**
 * Sends one HTTP request as a caller whose handshake the server has rejected. Returns `undefined` if no reply comes. The request
 * breaks the protocol, so only a crash is held against the server.
 */
export async function requestWithoutHandshake(
  server: Server,
  caller: Caller,
  { method, params }: { method: string; params: JsonObject },
  owner: Owner,
): Promise<Reply | undefined> {
  const first = await server.listening(owner);
  const link = server.link(
    ({ rule }) => rule === "process-crash",
    (target) => ({ ...target, launch: undefined }),
    caller,
  );
  first.share(link);
  const { revision = NEWEST_HANDSHAKE } = server.revisionChoice;
  const stateless = has(revision, "stateless");
  const sent = stateless ? { ...params, _meta: envelopeOf(server.offer()) } : params;
  const headers = stateless ? mirroredHeaders(method, sent) : { "mcp-protocol-version": revision };
  const call = callFor(owner, link.limits.optionalAnswerMs);
  try {
    await link.open(call.deadline);
    return await link.rpc.request(method, sent, { ...call, headers });
  } catch (error) {
    if (error instanceof TestFailed || error instanceof NoVerdict) return undefined;
    throw error;
  } finally {
    await link.close();
  }
}
