import { basename, dirname } from "node:path";
import type { LocatedValue } from "../config/files/located-value.js";
import type { Project } from "../config/project.js";
import type { Config } from "../config/schema.js";
import { type Layer, mergeLayers, type Settings } from "../config/settings.js";
import { isObject, textAt } from "../core/json.js";
import { keepAlive } from "../core/keep-alive.js";
import { isOrigin } from "../core/origin.js";
import { ChildProcessGroup } from "../environment/child-process-group.js";
import { TestEnvironment } from "./test-environment.js";

/** A suite's name, and its settings as a layer. */
export function suiteHeader(place: LocatedValue, cwd: string): { name: string; layer: Layer } {
  const { file } = place.source;
  const values = isObject(place.value) ? (place.value as Config) : {};
  const name = textAt(place.value, "name") ?? (basename(file).replace(/(\.mcp)?\.\w+$/i, "") || "suite");
  return { name, layer: { values, folder: file ? dirname(file) : cwd, place } };
}

/**
 * A server that boots while we load and validate the rest, since its start-up is most of a run. It is sent nothing until all
 * files have proved valid. The settings are not yet validated, so errors are ignored here: validation or the ordinary start will
 * report them.
 */
export class PrestartedServer {
  private taken = false;

  static async begin(project: Project, layers: Layer[], name: string): Promise<PrestartedServer | undefined> {
    let environment: TestEnvironment | undefined;
    try {
      const settings = mergeLayers(layers);
      if (!canBootEarly(settings)) return undefined;
      environment = new TestEnvironment(project, settings, { name, suite: name });
      await environment.open();
      const launch = environment.serverLaunch();
      if (launch) return new PrestartedServer(environment, await ChildProcessGroup.start(launch, project.limits));
    } catch {}
    await environment?.close();
    environment?.workspace.remove();
    return undefined;
  }

  private constructor(
    private readonly environment: TestEnvironment,
    private readonly child: ChildProcessGroup,
  ) {}

  /** Hands the server over, once. `settings` are the settings that it started with, now fully read and validated. */
  take(settings = this.environment.settings): { environment: TestEnvironment; child: ChildProcessGroup } | undefined {
    if (this.taken) return undefined;
    this.taken = true;
    this.environment.settings = settings;
    return { environment: this.environment, child: this.child };
  }

  /** Whether the server started without the proxy for one of these origins. */
  lacks(origins: string[]): boolean {
    return origins.some((origin) => !this.environment.origins.has(origin));
  }

  /** Stops the server if nobody took it. */
  async discard(): Promise<void> {
    if (!this.take()) return;
    await keepAlive(() => this.child.stop("SIGKILL"));
    await this.environment.close();
    this.environment.workspace.remove();
  }
}

/** Only a server that needs no preparation can start early. */
function canBootEarly({ server, isolate, layers, defaultCaller, backends }: Settings): boolean {
  const prepared =
    layers.some(({ values: each }) => each.setup ?? each.globalSetup ?? each.globalTeardown ?? each.requires) ||
    server.package !== undefined ||
    ![...backends.keys()].every(isOrigin);
  return server.command !== undefined && server.url === undefined && isolate === "file" && !prepared && !defaultCaller;
}
