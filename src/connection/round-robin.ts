import type { Credentials, HttpRequest } from "./http-client.js";

/** One copy of an HTTP server. A token may be valid only at the address that it was issued for. */
interface Replica {
  url: URL;
  credentials?: Credentials;
}

/** A request, and the copy that answered it. */
export interface Route extends Pick<HttpRequest, "method" | "body"> {
  /** Counts from 1. */
  replica: number;
  status: number;
}

/** Sends each request of a connection to the next copy of its server, as a load balancer without sticky sessions does. */
export class RoundRobin {
  private turn = 0;

  constructor(
    private readonly replicas: Replica[],
    readonly onAnswer: (route: Route) => void,
  ) {}

  next(): Replica & { number: number } {
    const index = this.turn++ % this.replicas.length;
    return { ...(this.replicas[index] as Replica), number: index + 1 };
  }
}
