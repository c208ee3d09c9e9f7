import type { RequestId } from "../../core/events.js";
import { at, type Json, type JsonObject, listAt, partsOf, textAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import { META, SUBSCRIPTIONS } from "../../protocol/messages.js";
import { has, specPage } from "../../protocol/revisions.js";
import type { Listen, NotificationState } from "../notification-state.js";
import type { Fault, WatchedRule } from "../rule.js";

const { listen: LISTEN, acknowledged: ACKNOWLEDGED, updated: UPDATED, filterKeys } = SUBSCRIPTIONS;

export const subscription: WatchedRule = {
  id: "subscription",
  severity: "warning",
  summary:
    "The server sends an update that the client did not subscribe to, or sends one after an unsubscribe. In 2026-07-28, wiretrial also reports an update that does not name its subscription or comes before the acknowledgement, a stream that ends without notice, and `notifications/cancelled` for anything but a subscription. It is an error if the acknowledgement does not name its subscription, or if it never comes in `check`, because clients wait for it.",
  fix: "Track subscriptions per client. Send a client only the updates that it subscribed to, and stop when the subscription ends.",
  source: specPage("2026-07-28", "basic/patterns/subscriptions"),
  watch(event, before, { notifications }) {
    if (event.type === "unanswered" && notifications.listens.get(event.id)?.ended === false) {
      const fix = "Before closing the stream, send `notifications/cancelled` or the result for its request.";
      return { subject: LISTEN, message: "a subscription's stream ended without notice from the server", fix };
    }
    if (event.type !== "message" || event.direction !== "received" || event.message.method === undefined)
      return undefined;
    const { message, streamOf } = event;
    const fault = has(before.revision, "stateless")
      ? judgeStateless(message, streamOf, notifications)
      : judgeOlder(message, notifications);
    return fault && { subject: `${message.method}`, evidence: `received ${show(message, 300)}`, ...fault };
  },
};

/** An update may be for a part of the resource that was subscribed to. */
const covers = (uris: Iterable<Json>, params: Json | undefined) =>
  [...uris].some((uri) => textAt(params, "uri")?.startsWith(`${uri}`));

function judgeOlder({ method, params }: JsonObject, state: NotificationState): Fault | undefined {
  if (method !== UPDATED || covers(state.subscribed, params)) return undefined;
  const message = covers(state.unsubscribed, params)
    ? "an update came after the client had unsubscribed"
    : "an update came for a resource that the client did not subscribe to";
  return { message, source: specPage("2025-11-25", "server/resources#subscriptions") };
}

function asksFor({ filter }: Listen, { method, params }: JsonObject): boolean {
  const wanted = filter[filterKeys.get(method) ?? ""];
  return method === UPDATED ? covers(listAt(wanted), params) : wanted === true;
}

function judgeStateless(
  message: JsonObject,
  streamOf: RequestId | undefined,
  { listens, knownCancelled }: NotificationState,
): Fault | undefined {
  const { method, params } = message;
  if (method === "notifications/cancelled" && !listens.has(at(params, "requestId"))) {
    const fix = "To abort any other request, answer it with an error.";
    return { message: "the server cancelled something that is not a subscription", fix };
  }
  if (method !== ACKNOWLEDGED && !filterKeys.has(method)) return undefined;
  const id = at(params, "_meta", META.subscription);
  const listen = listens.get(id);
  if (!listen) {
    const isOpen = ([each, { ended }]: [Json | undefined, Listen]) => !ended && !knownCancelled.has(each);
    const open = [...listens].filter((entry) => isOpen(entry) && entry[0] === (streamOf ?? entry[0]));
    if (!open.some(([, each]) => (method === ACKNOWLEDGED ? !each.acknowledged : asksFor(each, message))))
      return { message: `${method} came outside any subscription that asks for it` };
    return {
      // FastMCP itself sends some changes this way.
      severity: method === ACKNOWLEDGED ? "error" : "warning",
      message: `${method} does not name its subscription, so the client cannot match it`,
      fix: `Set \`_meta["${META.subscription}"]\` to the id of the ${LISTEN} request, unchanged in type.`,
    };
  }
  if (streamOf !== undefined && streamOf !== id) return { message: `${method} came in another request's stream` };
  if (listen.ended || knownCancelled.has(id)) return { message: `${method} came after its subscription had ended` };
  if (method === ACKNOWLEDGED) {
    const isAsked = (key: string | number, value: Json) =>
      Array.isArray(value)
        ? value.length <= listAt(listen.filter, key).length
        : value !== true || at(listen.filter, key) === true;
    const extra = partsOf(at(params, "notifications")).find(([key, value]) => !isAsked(key, value));
    return extra && { message: `the server acknowledged ${extra[0]}, which the client did not ask for` };
  }
  if (!listen.acknowledged) return { message: `${method} came before its subscription was acknowledged` };
  return asksFor(listen, message) ? undefined : { message: `${method} came, but its subscription does not ask for it` };
}
