import type { Reply } from "../connection/reply.js";
import type { WireEvent } from "../core/events.js";
import { at, isObject, type Json, type JsonObject, listAt, objectAt, textAt } from "../core/json.js";
import { kindOf } from "../protocol/messages.js";

/** What the server told a host, as the proxy saw it. A list may depend on the client, so this is what the host is held to. */
export class ServerTraffic {
  wasTried = false;
  isConnected = false;
  instructions?: string;
  declaresTools = false;
  /** Absent until the host has listed them. */
  tools?: JsonObject[];
  /** The list has a page that the host did not ask for. */
  hasUnreadPage = false;
  /** The tool calls that have been answered. */
  readonly calls: { name?: string; reply: Reply }[] = [];

  /** Returns the function that takes the events of one more connection. */
  connection(): (event: WireEvent) => void {
    this.wasTried = true;
    const requests = new Map<Json | undefined, JsonObject>();
    return (event) => {
      if (event.type !== "message") return;
      const { message, direction } = event;
      if (direction === "sent" && kindOf(message) === "request") requests.set(message.id, message);
      const request = direction === "received" && kindOf(message) === "response" && requests.get(message.id);
      if (request)
        this.answered(
          request,
          isObject(message.error) ? { error: message.error } : { result: objectAt(message.result) },
        );
    };
  }

  private answered({ method, params }: JsonObject, reply: Reply): void {
    const { result } = reply;
    if (method === "tools/call") this.calls.push({ name: textAt(params, "name"), reply });
    if (!result) return;
    this.isConnected = true;
    if (method === "initialize" || method === "server/discover") {
      this.instructions = textAt(result, "instructions");
      this.declaresTools = at(result, "capabilities", "tools") !== undefined;
    } else if (method === "tools/list") {
      const earlier = at(params, "cursor") === undefined ? [] : (this.tools ?? []);
      this.tools = [...earlier, ...listAt(result, "tools").filter(isObject)];
      this.hasUnreadPage = Boolean(textAt(result, "nextCursor"));
    }
  }
}
