import type { Connection } from "../../connection/connection.js";
import { describeFailure } from "../../connection/reply.js";
import { clip } from "../../core/text.js";
import { LIST_NAMES, LISTS } from "../../protocol/messages.js";
import { specPage } from "../../protocol/revisions.js";
import type { FindingDetails } from "../../rules/rule.js";
import { strayResponse } from "../../rules/watched/stray-response.js";
import { needsOpen, type Probe } from "../probe.js";
import { isMissingReply, type ProbeClient } from "../probe-client.js";

/** Each failure costs a restart, and perhaps a wait. A server that fails on this many has one cause for them all. */
const MAX_FAILURES = 2;
const UNKNOWN_ID = 987_654;
const CANCELLED = "notifications/cancelled";

/** Something to send, after which the server must still answer. */
interface Input {
  what: string;
  send(connection: Connection): Promise<unknown>;
  /** The watched rules that judge what comes back. */
  watched?: string[];
  details: Partial<FindingDetails>;
}

const cancellation: Input = {
  what: "a cancellation of an unknown request",
  send: (connection) =>
    connection.link.rpc.post({
      method: CANCELLED,
      params: connection.prepare(CANCELLED, { requestId: UNKNOWN_ID }).params,
    }),
  watched: [strayResponse.id],
  details: {
    subject: CANCELLED,
    severity: "error",
    fix: "Ignore a cancellation whose request is unknown or finished. Clients send one when they cancel just as the reply is on its way.",
    source: specPage("2026-07-28", "basic/patterns/cancellation#error-handling"),
  },
};

/** Texts that are no valid request. Some are made from a valid request for `method`. */
function badTexts(connection: Connection, method: string): Input[] {
  const { params, headers } = connection.prepare(method, {});
  const [request, json] = [{ jsonrpc: "2.0", method, params }, JSON.stringify];
  const texts = {
    "a plain line of text": "hello",
    "a request with no id": json(request),
    "a request with a null id": json({ ...request, id: null }),
    "a tools/call with no params": json({ jsonrpc: "2.0", id: "no-params", method: "tools/call" }),
    "a request inside a list": json([{ ...request, id: "in-a-list" }]),
    "an empty list": "[]",
    "an empty object": "{}",
    "the JSON value null": "null",
    // Last, since a server that reads JSON across lines takes the next request for the rest of it.
    "JSON that is cut short": '{"jsonrpc": "2.0", "method": ',
  };
  return Object.entries(texts).map(([what, text]) => ({
    what,
    async send({ link: { rpc } }) {
      rpc.emit({ type: "noise", direction: "sent", text });
      await rpc.transport.send({ text, headers });
    },
    details: { evidence: `sent ${clip(text, 100)}` },
  }));
}

export const malformedInput: Probe = {
  rule: "malformed-input",
  sends: "input that is not a valid request",
  reportsExit: true,
  skip: needsOpen,
  async run(probeClient, { inventory }) {
    let connection = await probeClient.connect();
    // To check that the server is alive, use a request that it is known to answer.
    const list = LIST_NAMES.find((name) => inventory?.listings[name]?.last.result);
    const method = list ? LISTS[list].method : connection.stateless ? "server/discover" : "ping";
    const before = await probeClient.request(connection, method);
    if (isMissingReply(before)) return [];
    const found: FindingDetails[] = [];
    for (const { what, send, watched = [], details } of [cancellation, ...badTexts(connection, method)]) {
      [probeClient.lastSent, probeClient.watched] = [what, watched];
      await probeClient.deadline(connection.link).race(send(connection).catch(() => {}));
      const failure = await failureOf(probeClient, connection, method, !before.http);
      if (!failure) continue;
      const message = `after ${what}, the server ${failure.how}`;
      found.push({ subject: "input", ...details, message, stderr: failure.stderr });
      // An HTTP server may be one that we cannot start again.
      if (found.length === MAX_FAILURES || connection.link.client) break;
      await probeClient.close();
      connection = await probeClient.connect();
    }
    return found;
  },
};

/** Asks twice, since some servers still answer the request that they had already read, and stop only then. */
async function failureOf(probeClient: ProbeClient, connection: Connection, method: string, wasAccepted: boolean) {
  for (let turn = 0; turn < 2; turn++) {
    const reply = await probeClient.request(connection, method);
    if (isMissingReply(reply)) return { how: reply.silence, stderr: reply.stderr };
    if (wasAccepted && reply.http) return { how: `answers ${method} with ${describeFailure(reply)}` };
  }
  return undefined;
}
