import type { Settings } from "../config/settings.js";
import { isPort } from "../config/variable-check.js";
import { namesIn } from "../config/variable-syntax.js";
import type { Variables } from "../config/variables.js";
import type { Credentials } from "../connection/http-client.js";
import { RoundRobin } from "../connection/round-robin.js";
import type { ServerLink } from "../connection/server-link.js";
import type { Deadline } from "../core/deadline.js";
import type { Problem } from "../core/errors.js";
import type { RouteLog } from "./route-log.js";
import type { TestEnvironment } from "./test-environment.js";

/** The variable that gives the server its port. Each copy gets another value for it. */
const portVariableOf = ({ server, vars }: Settings) => namesIn(server.url, vars).find(isPort);

/** Why several copies of a server cannot be started, if they cannot. */
export function replicasProblem(settings: Settings): Problem | undefined {
  if (settings.server.command && portVariableOf(settings)) return undefined;
  return {
    message: "--replicas needs an HTTP server that wiretrial starts, on a port that wiretrial chooses",
    fix: "Give a command and a URL, with ${port} in both: --url 'http://127.0.0.1:${port}/mcp' -- node server.js '${port}'",
  };
}

export interface ReplicaPlan {
  /** How many copies of the server to start. */
  count: number;
  /** Gets each request that was sent to one of them. */
  routes: RouteLog;
}

/** The copies of an HTTP server after the first. They share its workspace, and each has its own port. */
export class Replicas {
  readonly links: ServerLink[] = [];
  private started?: Promise<void>;

  static async reserve(environment: TestEnvironment, { count, routes }: ReplicaPlan): Promise<Replicas> {
    const ports = Array.from({ length: count - 1 }, (_, index) => `\${port.wiretrial-replica-${index + 2}}`);
    await environment.prepare(ports);
    return new Replicas(environment, ports, routes);
  }

  private constructor(
    private readonly environment: TestEnvironment,
    private readonly ports: string[],
    private readonly routes: RouteLog,
  ) {}

  /** A balancer for one connection, over the first copy at `first` and all others. */
  balancer(first: URL, credentialsAt: (url: URL) => Credentials | undefined): RoundRobin {
    const others = this.variables.map(
      (variables) => new URL(variables.text(this.environment.settings.server.url ?? "")),
    );
    const replicas = [first, ...others].map((url) => ({ url, credentials: credentialsAt(url) }));
    return new RoundRobin(replicas, (route) => this.routes.add(route));
  }

  /** The variables of each copy. */
  private get variables(): Variables[] {
    const { variables, settings } = this.environment;
    return this.ports.map((port) => variables.fork({ [`${portVariableOf(settings)}`]: variables.value(port) }));
  }

  /** Starts the copies once, one after the other, since each may prepare the storage that they share. */
  start(linkTo: (variables: Variables) => ServerLink, deadline: () => Deadline): Promise<void> {
    const startAll = async () => {
      for (const variables of this.variables) {
        const link = linkTo(variables);
        this.links.push(link);
        await link.start(deadline());
      }
    };
    this.started ??= startAll();
    return this.started;
  }

  async stop(): Promise<void> {
    this.started = undefined;
    await Promise.all(this.links.splice(0).map((link) => link.close()));
  }
}
