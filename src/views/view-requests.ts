import { setMaxListeners } from "node:events";
import type { Connection } from "../connection/connection.js";
import type { Reply } from "../connection/reply.js";
import { callFor } from "../connection/requester.js";
import { type JsonObject, objectAt } from "../core/json.js";
import type { Owner } from "../core/request-owner.js";
import { messageOf } from "../core/text.js";
import { isVisibleTo } from "../protocol/contract.js";
import { ERROR_CODES } from "../protocol/messages.js";

export interface ViewRequestOptions {
  owner: Owner;
  connection: Connection;
  /** For each request. */
  timeoutMs: number;
  /** Without it, a view's `tools/call` is never answered. An error in its place could make a healthy view throw. */
  callsTools: boolean;
}

/** Sends a view's requests to the server, on the test's own connection. */
export class ViewRequests {
  /** The tools that the view called, although their `visibility` hides them from views. */
  readonly hiddenTools = new Set<string>();
  private readonly inFlight = new Set<Promise<Reply>>();
  private readonly closing = new AbortController();

  constructor(private readonly options: ViewRequestOptions) {
    setMaxListeners(0, this.closing.signal);
  }

  get busy(): boolean {
    return this.inFlight.size > 0;
  }

  forward(method: string, params: JsonObject): Promise<Reply> {
    if (this.closing.signal.aborted || (method === "tools/call" && !this.options.callsTools))
      return new Promise(() => {});
    const reply = this.send(method, params).catch((error: unknown) => this.failure(error));
    this.inFlight.add(reply);
    return reply.finally(() => this.inFlight.delete(reply));
  }

  /** Cancels what is in flight, as a host does when a view goes away. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.inFlight);
  }

  private async send(method: string, params: JsonObject): Promise<Reply> {
    const { owner, connection, timeoutMs } = this.options;
    const call = { ...callFor(owner, timeoutMs), cancellation: () => this.closing.signal };
    if (method === "tools/call") {
      const name = `${params.name}`;
      if (!isVisibleTo("app", (await connection.tools(call)).get(name))) {
        this.hiddenTools.add(name);
        return { error: { code: ERROR_CODES.invalidParams, message: `The tool ${name} is not visible to views` } };
      }
    }
    // The view's progress tokens could collide with those of the connection.
    const { progressToken, ...meta } = objectAt(params, "_meta");
    return connection.request(method, params._meta ? { ...params, _meta: meta } : params, call);
  }

  /** Nothing of ours awaits a view's request, so what stops it goes straight to the test. */
  private failure(error: unknown): Reply {
    const { test, step, signal } = this.options.owner;
    if (!signal.aborted) test.stoppedBy(error, step);
    return { error: { code: ERROR_CODES.internal, message: messageOf(error) } };
  }
}
