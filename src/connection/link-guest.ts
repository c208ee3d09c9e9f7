import type { Deadline } from "../core/deadline.js";
import { type JsonObject, textAt } from "../core/json.js";
import { mirroredHeaders } from "../protocol/http-headers.js";
import { answerOf, type Guest } from "./bridge.js";
import type { Link } from "./link.js";
import { StreamableHttp } from "./streamable-http.js";

/** A client of the bridge with a link of its own, on which its own messages travel, recorded and watched like ours. */
export function guestOn(link: Link, pass: (message: JsonObject) => undefined, deadline: () => Deadline): Guest {
  const { rpc } = link;
  rpc.onNotification = pass;
  rpc.onRequest = pass;
  return {
    post: (message) => rpc.post(message),
    async request(method, params, stateless) {
      const headers = stateless && params ? mirroredHeaders(method, params) : undefined;
      const reply = await rpc.request(method, params, { deadline: deadline(), headers });
      const revision = method === "initialize" ? textAt(reply.result, "protocolVersion") : undefined;
      if (revision && rpc.transport instanceof StreamableHttp) rpc.transport.negotiated(revision);
      return answerOf(reply);
    },
    close: () => link.close(true),
  };
}
