import type { CallToolResult, JSONRPCMessage, Tool, Transport } from "@modelcontextprotocol/client";
import { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import { CLIENT_INFO } from "../connection/client-capabilities.js";
import { describeFailure, type Reply } from "../connection/reply.js";
import { isObject, type Json, type JsonObject, objectAt, textAt } from "../core/json.js";
import { ERROR_CODES } from "../protocol/messages.js";
import type { HostRequest } from "./host-request.js";
import { VIEW_SIZE } from "./page-scripts.js";

/** The call whose result a view shows. */
export interface ToolCall {
  tool: JsonObject;
  arguments: JsonObject;
  result: JsonObject;
}

export interface BridgeOptions {
  call?: ToolCall;
  /** Sends one of the view's requests to the server. */
  forward(method: string, params: JsonObject): Promise<Reply>;
  post(message: JsonObject): Promise<void>;
  resize(height: number): void;
}

const CAPABILITIES = {
  serverTools: {},
  serverResources: {},
  openLinks: {},
  downloadFile: {},
  logging: {},
  message: { text: {}, image: {} },
  updateModelContext: { text: {}, image: {}, structuredContent: {} },
};

/** The host's side of the conversation with one view, on the official bridge. */
export class ViewBridge {
  /** How far the view has got: `requested` means that it has sent `ui/initialize`. */
  handshake: "none" | "requested" | "complete" = "none";
  /** Why the bridge refused the view's `ui/initialize`, if it did. */
  refusal?: string;
  /** What the view asked of the host itself, such as `ui/message`. Each is granted, and nothing else happens. */
  readonly requests: HostRequest[] = [];
  private readonly bridge: AppBridge;
  private readonly transport: Transport;
  private initializeId?: Json;

  constructor(private readonly options: BridgeOptions) {
    const { width, maxHeight } = VIEW_SIZE;
    this.bridge = new AppBridge(null, CLIENT_INFO, CAPABILITIES, {
      hostContext: {
        toolInfo: options.call && { tool: options.call.tool as Tool },
        theme: "light",
        platform: "web",
        locale: "en-US",
        timeZone: "UTC",
        displayMode: "inline",
        availableDisplayModes: ["inline"],
        containerDimensions: { width, maxHeight },
      },
    });
    this.transport = {
      start: async () => {},
      close: async () => this.transport.onclose?.(),
      send: (message) => this.send(message as JsonObject),
    };
    this.handleRequests();
  }

  connect(): Promise<void> {
    return this.bridge.connect(this.transport);
  }

  /** Takes whatever the view has posted to its parent. */
  receive(data: unknown): void {
    const message = data as Json;
    if (!isObject(message) || message.jsonrpc !== "2.0") return;
    if (message.method === "ui/initialize") {
      this.initializeId = message.id;
      if (this.handshake === "none") this.handshake = "requested";
    }
    this.transport.onmessage?.(message as JSONRPCMessage);
  }

  close(): Promise<void> {
    return this.bridge.close();
  }

  private send(message: JsonObject): Promise<void> {
    if (message.method === undefined && message.id === this.initializeId) {
      this.refusal = textAt(message, "error", "message");
      this.initializeId = undefined;
    }
    return this.options.post(message);
  }

  private handleRequests(): void {
    const { bridge, options } = this;
    const forward = (method: string) => async (params: object | undefined) => {
      const reply = await options.forward(method, objectAt(params as Json));
      if (reply.result) return reply.result as never;
      const { code = ERROR_CODES.internal, message = describeFailure(reply), data } = reply.error ?? {};
      throw Object.assign(new Error(`${message}`), { code, data });
    };
    const grant = (method: string) => async (params: object) => {
      this.requests.push({ method, params: params as JsonObject });
      return {};
    };
    bridge.oncalltool = forward("tools/call");
    bridge.onreadresource = forward("resources/read");
    bridge.onlistresources = forward("resources/list");
    bridge.onlistresourcetemplates = forward("resources/templates/list");
    bridge.onmessage = grant("ui/message");
    bridge.onopenlink = grant("ui/open-link");
    bridge.ondownloadfile = grant("ui/download-file");
    bridge.onupdatemodelcontext = grant("ui/update-model-context");
    bridge.onsizechange = ({ height }) => height !== undefined && options.resize(height);
    bridge.oninitialized = () => void this.deliverCall();
  }

  private async deliverCall(): Promise<void> {
    if (this.handshake === "none" || this.refusal) return;
    this.handshake = "complete";
    const { call } = this.options;
    if (!call) return;
    // The bridge refuses to send once the view is closed, and nothing is lost then.
    await Promise.allSettled([
      this.bridge.sendToolInput({ arguments: call.arguments }),
      this.bridge.sendToolResult(call.result as CallToolResult),
    ]);
  }
}
