import { randomInt } from "node:crypto";
import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { NoVerdict } from "../core/errors.js";
import { describeFileError } from "./file-error.js";

// A reserved port is unbound until its server starts, and again at each restart. To keep others from taking it, we choose from
// below the ephemeral range, and hold a UDP socket on `port + PORTS` as a lock against other wiretrial processes.
const FIRST_PORT = 20_000;
const PORTS = 6000;
const MAX_TRIES = 200;

const claims = new Map<number, Socket>();

export async function reservePort(): Promise<number> {
  let lastError: unknown;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const port = FIRST_PORT + randomInt(PORTS);
    const claim = createSocket("udp4").unref();
    try {
      await once(claim.bind({ port: port + PORTS, address: "127.0.0.1", exclusive: true }), "listening");
      const probe = createServer().listen({ port, host: "127.0.0.1", exclusive: true });
      await once(probe, "listening");
      await once(probe.close(), "close");
      claims.set(port, claim);
      return port;
    } catch (error) {
      claim.close();
      lastError = error;
    }
  }
  throw new NoVerdict(
    `no port from ${FIRST_PORT} to ${FIRST_PORT + PORTS - 1} is available: ${describeFileError(lastError)}`,
  );
}

export function releasePort(port: number): void {
  claims.get(port)?.close();
  claims.delete(port);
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

export const isPortNumber = (text: string) => /^[1-9]\d*$/.test(text) && Number(text) < 2 ** 16;
