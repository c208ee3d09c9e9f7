import type { Balancer, Replica, Route } from "./http-client.js";

/** Sends each request of a connection to the next copy of its server, as a load balancer without sticky sessions does. */
export class RoundRobin implements Balancer {
  private turn = 0;

  constructor(
    private readonly replicas: Omit<Replica, "number">[],
    readonly onAnswer: (route: Route) => void,
  ) {}

  next(): Replica {
    const index = this.turn++ % this.replicas.length;
    return { ...(this.replicas[index] as Replica), number: index + 1 };
  }
}
