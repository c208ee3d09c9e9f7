import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuthInfo } from "../core/auth-info.js";
import { NoVerdict, TestSkipped } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { isObject, parseJson } from "../core/json.js";
import { messageOf } from "../core/text.js";
import type { Inbox, Transport } from "./transport.js";

export type Era = "legacy" | "modern";

/** A server in this process, on the official SDK 1.x or 2.x. */
export interface InProcess {
  create(era: Era): unknown;
  /** Serve the stateless era, if the server can. */
  stateless: boolean;
  authInfo?: AuthInfo;
  headers: Record<string, string>;
  /** Runs the server's code, so that its HTTP requests can be told from the test's. */
  enter?<T>(work: () => T): T;
}

/** The part of the SDKs' `Transport` that a server uses. */
interface ServerSide {
  start(): Promise<void>;
  send(message: JsonObject): Promise<void>;
  close(): Promise<void>;
  onmessage?(message: unknown, extra?: object): void;
  onclose?(): void;
}

interface SdkServer {
  connect(transport: ServerSide): Promise<void>;
  close(): Promise<void>;
  server?: object;
}

const PEER = "@modelcontextprotocol/server";

/** Passes messages as JSON text, and asynchronously, so that the server sees only what a real transport would show it. */
export async function inProcessTransport(
  { create, stateless, enter = (work) => work(), ...caller }: InProcess,
  inbox: Inbox,
  onClosed: () => void,
): Promise<Transport> {
  let open = true;
  const extra = extraOf(caller);
  const side: ServerSide = {
    start: async () => {},
    async send(message) {
      try {
        const text = JSON.stringify(message);
        if (open) inbox.receive(text);
      } catch (error) {
        // On a real transport the client would time out. Fail the request, but first let the SDK send an error instead.
        const why = `the reply cannot be written as JSON: ${messageOf(error)}`;
        if (message.method === undefined) void nextTurn().then(() => inbox.abandon(message.id, why));
        throw error;
      }
    },
    async close() {
      if (!open) return;
      open = false;
      side.onclose?.();
      onClosed();
    },
  };
  const first = await enter(() => make(create, stateless ? "modern" : "legacy"));
  // Only SDK 2.x supports the stateless era. A 1.x server is connected as usual and refuses it, as on a real transport.
  const serving =
    stateless && "getNegotiatedProtocolVersion" in (first.server ?? first)
      ? await enter(() => serveStateless(first, create, side, extra))
      : first;
  if (serving === first) {
    await enter(() => first.connect(side)).catch((error: unknown) => {
      throw new NoVerdict(`the server from \`server.create\` cannot be connected: ${messageOf(error)}`, {
        fix: "Make a new server on each call.",
      });
    });
  }
  return {
    name: "memory",
    async send({ text }) {
      await nextTurn();
      const message = parseJson(text);
      if (!isObject(message))
        throw new TestSkipped(
          "an in-process server receives parsed messages, so it cannot be sent text that is not a JSON object",
        );
      if (open) enter(() => side.onmessage?.(message, extra));
      return "sent";
    },
    close: () => enter(() => serving.close()),
  };
}

/** What an HTTP transport tells a server about a request. SDK 1.x reads `requestInfo`, and 2.x reads `request`. */
function extraOf({ authInfo, headers }: Pick<InProcess, "authInfo" | "headers">): object | undefined {
  if (Object.keys(headers).length === 0) return authInfo && { authInfo };
  return {
    authInfo,
    requestInfo: { headers },
    request: new Request("http://localhost/mcp", { method: "POST", headers }),
  };
}

async function make(create: InProcess["create"], era: Era): Promise<SdkServer> {
  let made: unknown;
  try {
    made = await create(era);
  } catch (error) {
    const frames = error instanceof Error ? error.stack?.split("\n").slice(1, 3).join("\n") : undefined;
    throw new NoVerdict(`\`server.create\` threw: ${messageOf(error)}`, { evidence: frames?.replace(/^ +/gm, "") });
  }
  if (typeof (made as Partial<SdkServer> | undefined)?.connect === "function") return made as SdkServer;
  const what =
    typeof made === "object" && made
      ? `an object with the keys [${Object.keys(made).slice(0, 8).join(", ")}]`
      : typeof made === "function"
        ? "a function"
        : `${made}`;
  throw new NoVerdict(`\`server.create\` returned ${what}, not a server`, {
    fix: "Return an McpServer or a Server of the official SDK, not yet connected.",
  });
}

async function serveStateless(
  first: SdkServer,
  create: InProcess["create"],
  side: ServerSide,
  extra: object | undefined,
): Promise<Pick<SdkServer, "close">> {
  const { serveStdio } = await import("@modelcontextprotocol/server/stdio").catch(() => {
    throw new NoVerdict(`an in-process server needs ${PEER} for 2026-07-28: npm install --save-dev ${PEER}`);
  });
  const unused = [first];
  const factory = async ({ era }: { era: Era }) => withExtra(unused.pop() ?? (await make(create, era)), extra);
  return serveStdio(factory as never, { transport: side as never });
}

/** `serveStdio` drops what a transport says about a request, so it is added again on the server's side of it. */
function withExtra(server: SdkServer, extra: object | undefined): SdkServer {
  if (!extra) return server;
  const connect = server.connect.bind(server);
  server.connect = async (transport) => {
    await connect(transport);
    const { onmessage } = transport;
    transport.onmessage = (message, own) => onmessage?.(message, { ...own, ...extra });
  };
  return server;
}
