import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { NoVerdict } from "../core/errors.js";
import type { RecordingProxy } from "../record/proxy/proxy.js";
import type { Session } from "../server/session.js";
import type { ServerAddress } from "./adapters/adapter.js";

/** The program that a host starts in place of a stdio server. It only joins its streams to our socket. */
const RELAY =
  'const s = require("net").connect(process.argv[1]); process.stdin.pipe(s).pipe(process.stdout); s.on("close", () => process.exit())';

export interface Gateway {
  address: ServerAddress;
  close(): Promise<void>;
}

/** Lets a host reach the session's server through the recording proxy, over the server's own transport. */
export async function openGateway(
  proxy: RecordingProxy,
  { environment, server, scope }: Session,
  home: string,
): Promise<Gateway> {
  const { url, transport, create } = environment.settings.server;
  if (create)
    throw new NoVerdict("a host cannot reach a server that is inside wiretrial's process", {
      fix: "Give the server's `command` or `url`.",
    });
  if (url !== undefined) {
    // The proxy adds the credentials, so that the host never has them.
    const listener = await proxy.listen(0, server.link().target.credentials);
    const isSse = transport === "sse" || listener.url.endsWith("/sse");
    return { address: { url: listener.url, transport: isSse ? "sse" : "http" }, close: listener.close };
  }

  const path = process.platform === "win32" ? join("\\\\?\\pipe", home, "server") : join(home, "server.sock");

  const serving: Promise<void>[] = [];
  // A host may start its server more than once.
  const listener = createServer({ allowHalfOpen: true }, (socket) => {
    const served = proxy.serveStdio({ input: socket, output: socket, stop: scope.run.signal, watchesFirst: true });
    serving.push(
      served.catch((error: unknown) => scope.activeOwner.test.stoppedBy(error)).finally(() => socket.destroy()),
    );
  });
  await once(listener.listen(path), "listening");
  return {
    address: { command: process.execPath, args: ["--eval", RELAY, path] },
    async close() {
      listener.close();

      await Promise.all(serving);
    },
  };
}
