import type { EventSourceMessage } from "eventsource-parser";
import type { RequestId } from "../core/events.js";
import { parseJson } from "../core/json.js";
import { isMessageLike } from "../protocol/messages.js";
import type { HttpClient, HttpResponse } from "./http-client.js";
import type { Delivery, Inbox } from "./transport.js";

export const EVENT_STREAM = "text/event-stream";

/** The position in an event stream, so that the stream can be resumed. */
export interface Cursor {
  /** The request that the stream answers. */
  requestId?: RequestId;
  lastEventId?: string;
  retryMs?: number;
  /** Describes content of the stream that clients ignore. */
  ignored?: string;
}

/** Reads the responses of Streamable HTTP into an inbox. */
export class ResponseReader {
  constructor(
    private readonly client: HttpClient,
    private readonly inbox: Inbox,
  ) {}

  /** Reads the successful response to a request. Returns how it ended if it is of a kind that clients do not read. */
  async readAnswer(
    response: HttpResponse,
    method: string,
    cursor: Cursor,
  ): Promise<Exclude<Delivery, "sent"> | undefined> {
    const { status, contentType } = response;
    if (status === 202 && contentType === EVENT_STREAM) {
      const how = `the response to ${method} has the status 202, so clients do not read its stream`;
      this.inbox.emit({ type: "misdelivery", method, how });
    } else if (status === 202 || (contentType !== EVENT_STREAM && contentType !== "application/json")) {
      const head = describeEnd(response, {});
      const refusal = await this.client.refusal(response, this.inbox.limits.messageSize);
      if (!isMessageLike(parseJson(refusal.body))) return status === 202 || status === 204 ? { ended: head } : refusal;
      const how = `the response to ${method} comes as ${head}, which clients do not read`;
      this.inbox.emit({ type: "misdelivery", method, how });
      this.inbox.receive(refusal.body);
      return { ended: head };
    }
    await this.read(response, cursor);
    return undefined;
  }

  async read(response: HttpResponse, cursor: Cursor): Promise<void> {
    if (response.contentType === EVENT_STREAM) {
      const onEvent = ({ id, event = "message", data }: EventSourceMessage) => {
        cursor.lastEventId = id || cursor.lastEventId;
        if (event !== "message") cursor.ignored = `with an event of the type "${event}", which clients ignore`;
        else if (data !== "") this.inbox.receive(data, response.invalidUtf8, cursor.requestId);
      };
      const unfinished = await this.client.events(response, onEvent, (ms) => {
        cursor.retryMs = ms;
      });
      if (unfinished) cursor.ignored = "whose last event has no empty line after it";
      return;
    }
    const body = await this.client.text(response);
    if (body.length > this.inbox.limits.messageSize) this.inbox.overflow("messageSize");
    // Frameworks fill the body of a 202 with words such as "Accepted", or with `null`.
    else if (response.status === 202 ? body.includes('"jsonrpc"') : body !== "")
      this.inbox.receive(body, response.invalidUtf8);
  }
}

/** Describes a response that has ended, for the case that it held no answer. */
export function describeEnd({ status, contentType }: HttpResponse, { ignored }: Cursor): string {
  const head = `HTTP ${status}${contentType ? ` of the type "${contentType}"` : " with no content type"}`;
  return ignored ? `${head}, ${ignored}` : head;
}
