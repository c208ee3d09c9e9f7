import { EventEmitter, once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { isObject, type Json, type JsonObject, parseJson } from "../core/json.js";
import { asText } from "../core/text.js";
import { type Listener, serveOnLoopback } from "../environment/loopback.js";
import type { ModelApi, SeenResult, SeenTool, ToolCall } from "./apis/model-api.js";

/**
 * A model on loopback that does what we tell it. The host's latest request stays unanswered until we make the next call. This is
 * also the host's HTTP proxy, which refuses everything.
 */
export class ScriptedModel {
  /** The host's latest request. */
  request: JsonObject = {};

  listener!: Listener;
  private waiting?: ServerResponse;
  private calls = 0;
  private readonly turns = new EventEmitter();

  private constructor(private readonly api: ModelApi) {}

  static async start(api: ModelApi): Promise<ScriptedModel> {
    const model = new ScriptedModel(api);
    model.listener = await serveOnLoopback(
      (request, response) => model.serve(request, response),
      (server) =>
        server.on("connect", (_, socket) => {
          socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
        }),
    );
    return model;
  }

  get tools(): SeenTool[] {
    return this.api.toolsOf(this.request);
  }

  /** Settles when the host is waiting for the model. */
  async turn(): Promise<void> {
    if (!this.waiting) await once(this.turns, "turn");
  }

  /** Calls one of the tools that the host offers, and returns what the host then tells the model. */
  async call(name: string, input: Json): Promise<SeenResult> {
    await this.turn();
    const call = { id: `call_${++this.calls}`, name, input };
    this.answer(call);
    await this.turn();
    return this.api.resultOf(this.request, call);
  }

  /** Ends the conversation, so that the host exits. */
  finish(): void {
    this.answer();
  }

  private answer(call?: ToolCall, response = this.waiting): void {
    if (response === this.waiting) this.waiting = undefined;
    const events = this.api
      .stream(call)
      .map(([data, name]) => `${name ? `event: ${name}\n` : ""}data: ${asText(data)}\n\n`);
    response?.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = "" } = request;
    // Only a request to a proxy has a whole URL.
    if (URL.parse(url)) return void response.writeHead(403).end();
    const body = parseJson(await text(request));
    if (!this.api.path.test(url.replace(/\?.*/, "")) || !isObject(body)) return void response.writeHead(404).end();
    if (this.api.toolsOf(body).length === 0) return this.answer(undefined, response);
    [this.request, this.waiting] = [body, response];
    this.turns.emit("turn");
  }
}
