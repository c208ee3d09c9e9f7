// Sends a notification, or any text as one message, and finds out whether the server answers it.

import { Deadline } from "../core/deadline.js";
import { formatDuration } from "../core/duration.js";
import { NoVerdict, TestFailed, TestSkipped } from "../core/errors.js";
import type { WireEvent } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import { isObject, objectAt, parseJson, textAt } from "../core/json.js";
import { messageOf } from "../core/text.js";
import { mirroredHeaders } from "../protocol/http-headers.js";
import { META } from "../protocol/messages.js";
import type { Connection } from "./connection.js";
import type { Reply } from "./reply.js";
import { replyFromRefusal } from "./reply.js";
import type { CallOptions } from "./requester.js";

/** After the server has answered a later request, how much longer an answer to the message may take. */
const GRACE_MS = 50;

/** Returns the answer, or `undefined` if there is none. With `awaitsAnswer`, silence is believed only after a longer wait. */
export function sendNotification(
  connection: Connection,
  method: string,
  params: JsonObject | undefined,
  call: CallOptions,
  awaitsAnswer: boolean,
) {
  const message = { jsonrpc: "2.0", method, params };
  return send(connection, JSON.stringify(message), { type: "message", direction: "sent", message }, call, awaitsAnswer);
}

/** Like `sendNotification`, for text that need not be JSON-RPC, or even JSON. */
export function sendRaw(connection: Connection, text: string, call: CallOptions, awaitsAnswer: boolean) {
  // Over stdio the transport ends the line itself.
  const overStdio = connection.link.rpc.transport.name === "stdio";
  const sent = overStdio ? text.replace(/\n$/, "") : text;
  if (overStdio && sent.includes("\n"))
    throw new NoVerdict("over stdio a line break ends a message, so this text would be several messages", {
      fix: "Write it on one line, or give each line a step of its own.",
    });
  return send(connection, sent, { type: "noise", direction: "sent", text: sent }, call, awaitsAnswer);
}

async function send(
  connection: Connection,
  text: string,
  logged: WireEvent,
  { deadline, owner }: CallOptions,
  awaitsAnswer: boolean,
): Promise<Reply | undefined> {
  const { rpc, limits } = connection.link;
  if (rpc.broken) throw rpc.broken;
  const message = objectAt(parseJson(text));
  const answers: JsonObject[] = [];
  let announce!: (came: true) => void;
  const answered = new Promise<true>((resolve) => {
    announce = resolve;
  });
  const claim = (response: JsonObject) => {
    // Any other response with one of our ids is a late or doubled reply to that request.
    const fits =
      message.id === undefined || response.id == null
        ? !rpc.hasUsed(response.id) || text.includes(`${response.id}`)
        : `${response.id}` === `${message.id}`;
    if (!fits || (answers.length > 0 && message.method !== undefined)) return false;
    answers.push(response);
    announce(true);
    return true;
  };
  const exchange = new AbortController();
  rpc.claimants.add(claim);
  rpc.avoid(message.id);
  try {
    rpc.emit(logged, owner);
    const headers = headersFor(connection, message);
    const sending = rpc.transport
      .send({ text, headers, readBody: true, signal: exchange.signal })
      .catch(async (error: unknown) => {
        if (error instanceof TestSkipped) throw error;
        if (!exchange.signal.aborted) await rpc.explainBreak(error);
        throw new TestFailed(`the server dropped the connection: ${messageOf(error)}`);
      });
    const delivery = await deadline.race(Promise.race([sending, answered, rpc.breaking]));
    if (delivery === undefined)
      throw new TestFailed(`the HTTP response did not end within ${formatDuration(deadline.limitMs)}`);
    if (typeof delivery === "object" && "status" in delivery) return replyFromRefusal(delivery);
    // Streamable HTTP answers in the response. On other transports, only the answer to a later request shows that this was read.
    if (rpc.transport.name !== "http") {
      await connection.request(connection.stateless ? "server/discover" : "ping", {}, { deadline, owner });
      const waitMs = isRequest(message) ? deadline.waitMs : awaitsAnswer ? limits.optionalAnswerMs : GRACE_MS;
      await new Deadline(waitMs, deadline.signal).race(Promise.race([answered, rpc.breaking]));
    }
    if (answers.length === 0 && isRequest(message))
      throw new TestFailed("the text is a valid request, but it got no answer");
    return replyOf(answers);
  } finally {
    rpc.claimants.delete(claim);
    exchange.abort();
  }
}

const isRequest = ({ jsonrpc, id, method, params = {} }: JsonObject) =>
  jsonrpc === "2.0" &&
  (Number.isInteger(id) || typeof id === "string") &&
  typeof method === "string" &&
  isObject(params);

/** From 2026-07-28 a server refuses a message without these headers, whatever its body holds. */
function headersFor(
  { stateless, handshake }: Connection,
  { method, params }: JsonObject,
): Record<string, string> | undefined {
  if (!stateless) return undefined;
  const mirrored = typeof method === "string" ? mirroredHeaders(method, objectAt(params), undefined) : {};
  return { ...mirrored, "mcp-protocol-version": textAt(params, "_meta", META.version) ?? handshake.revision };
}

/** A batch can get several answers. Those are given as a list. */
function replyOf(answers: JsonObject[]): Reply | undefined {
  const [first] = answers;
  if (!first) return undefined;
  if (answers.length > 1)
    return answers.every(({ error }) => isObject(error))
      ? { error: objectAt(first, "error") }
      : { result: { responses: answers } };
  return isObject(first.error) ? { error: first.error } : { result: objectAt(first, "result") };
}
