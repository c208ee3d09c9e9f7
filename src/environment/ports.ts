import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";

/** Ports that we gave out and that may not be bound yet, which the system would happily give out again. */
const promised = new Set<number>();

export async function reservePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  if (promised.has(port)) return reservePort();
  promised.add(port);
  return port;
}

export function releasePort(port: number): void {
  promised.delete(port);
}

/** Whether something accepts connections at an address. */
export function isListening(port: number, host = "localhost"): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ port, host, timeout: 1000 });
    const answer = (listening: boolean) => {
      socket.destroy();
      resolve(listening);
    };
    // Polling a free port in the ephemeral range can connect a socket to itself.
    socket.once("connect", () => answer(socket.localPort !== socket.remotePort));
    socket.once("error", () => answer(false)).once("timeout", () => answer(false));
  });
}

export function isListeningAt({ hostname, port, protocol }: URL): Promise<boolean> {
  return isListening(Number(port || (protocol === "https:" ? 443 : 80)), hostname.replace(/^\[|\]$/g, ""));
}
