import type { Json, JsonObject } from "../core/json.js";
import { backendName, isOrigin } from "../core/origin.js";
import type { Policy } from "../runner/test-run.js";
import type { Auth } from "./auth-settings.js";
import type { CallerDefinition } from "./caller-settings.js";
import type { LocatedValue } from "./files/located-value.js";
import type { Config, ServerFactory } from "./schema.js";
import { wordsOf } from "./split-command.js";
import type { StubDefinition } from "./stub-settings.js";
import { requireFiniteVars } from "./variable-check.js";

export const DEFAULT_TIMEOUT = "30s";

/** The settings of one origin: the config, a suite, a test or the command line. */
export interface Layer {
  values: Config;
  /** The folder that its relative paths are resolved against. */
  folder: string;
  place: LocatedValue;
  /** The layer comes from the command line. Its command runs in `folder`, whatever `cwd` other layers set. */
  fromCommandLine?: boolean;
  /** The caller that `--as` names. */
  defaultCaller?: string;
}

/** A path as it was written, and the folder that it is relative to. */
export interface RelativePath {
  path: string;
  folder: string;
}

interface ServerSettings {
  /** The words of the command. With `package`, only the arguments, since the program is known once that is installed. */
  command?: string[];
  package?: RelativePath;
  userConfig: JsonObject;
  url?: string;
  create?: ServerFactory;
  /** The layer that names the command, the package, the URL or the factory. */
  origin?: Layer;
  cwd?: RelativePath;
  env: JsonObject;
  headers: JsonObject;
  transport?: "sse";
  startTimeout?: string;
  inheritEnv: boolean;
  logs: string[];
}

export interface Stub {
  definition: StubDefinition;
  folder: string;
  place: LocatedValue;
}

/** How the API at a backend's origin is reached. */
export interface RealApi {
  mode: "recorded" | "passthrough";
  /** The parts of requests that a replay does not compare. */
  ignore: string[];
}

interface BackendSettings {
  /** The innermost first. */
  stubs: Stub[];
  /** Gets the requests that no stub matches. */
  real?: RealApi;
  place: LocatedValue;
}

/** All layers merged. Variables are still unfilled. */
export interface Settings {
  layers: Layer[];
  server: ServerSettings;
  protocol?: Config["protocol"];
  isolate: "file" | "test";
  env: JsonObject;
  template?: RelativePath;
  /** By name, or by origin. */
  backends: Map<string, BackendSettings>;
  client: NonNullable<Config["client"]>;
  /** The folder that relative `client.roots` are resolved against. */
  rootsFolder: string;
  failsWhen?: Json;
  vars: JsonObject;
  timeout?: string;
  delay?: string;
  rules: Policy["rules"];
  secrets: Json[];
  needs: NonNullable<Config["needs"]>;
  hosts: RelativePath[];
  budget: NonNullable<Config["budget"]>;
  agent: NonNullable<Config["agent"]>;
  auth?: Auth;
  callers: Record<string, CallerDefinition>;
  defaultCaller?: string;
}

/** Later layers win. Maps are merged, lists such as `hosts` and `secrets` are concatenated, and other values are replaced. */
export function mergeLayers(layers: Layer[]): Settings {
  const all = layers.map(({ values }) => values);
  const last = <T>(pick: (values: Config) => T | undefined) => all.map(pick).findLast((value) => value !== undefined);
  const merged = <T extends object>(pick: (values: Config) => T | undefined): T =>
    Object.fromEntries(
      all.flatMap((values) => Object.entries(pick(values) ?? {}).filter(([, each]) => each !== undefined)),
    ) as T;
  const origin = layers.findLast(
    ({ values: { server } }) => (server?.command ?? server?.package ?? server?.url ?? server?.create) !== undefined,
  );
  const { package: source, args = [], command = source && args, url, create } = origin?.values.server ?? {};
  // The `cwd` of an outer layer is for that layer's command, and would lead a package back into its checkout.
  const inner = origin && source ? layers.slice(layers.indexOf(origin)) : layers;
  const cwdLayer = origin?.fromCommandLine ? origin : inner.findLast(({ values }) => values.server?.cwd !== undefined);
  const cwd = cwdLayer?.values.server?.cwd;
  const lowerCase = (headers = {}) =>
    Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  const vars = merged((values) => values.vars);
  requireFiniteVars(vars, layers.flatMap(({ values, place }) => (values.vars ? place.below("vars") : [])).reverse());
  return {
    layers,
    server: {
      command: command === undefined ? undefined : wordsOf(command),
      package: origin && source ? { path: source, folder: origin.folder } : undefined,
      userConfig: merged(({ server }) => server?.userConfig),
      url,
      create,
      origin,
      cwd: cwdLayer && cwd !== undefined ? { path: cwd, folder: cwdLayer.folder } : undefined,
      env: merged(({ server }) => server?.env),
      headers: merged(({ server }) => lowerCase(server?.headers) as JsonObject),
      transport: last(({ server }) => server?.transport),
      startTimeout: last(({ server }) => server?.startTimeout),
      inheritEnv:
        inner.map(({ values }) => values.server?.inheritEnv).findLast((each) => each !== undefined) ?? !source,
      logs: [last(({ server }) => server?.logs) ?? []].flat(),
    },
    protocol: last(({ protocol }) => protocol),
    isolate: last(({ isolate }) => isolate) ?? "file",
    env: merged(({ env }) => env),
    template: layers
      .flatMap(({ values: { workspace: path }, folder }) => (path === undefined ? [] : { path, folder }))
      .at(-1),
    backends: backendsOf(layers),
    client: merged(({ client }) => client),
    rootsFolder: layers.findLast(({ values }) => values.client?.roots)?.folder ?? "",
    failsWhen: last(({ failsWhen }) => failsWhen),
    vars,
    timeout: last(({ timeout }) => timeout),
    delay: last(({ delay }) => delay),
    rules: merged(({ rules }) => rules),
    needs: last(({ needs }) => needs) ?? [],
    hosts: layers.flatMap(({ values, folder }) => (values.hosts ?? []).map((path) => ({ path, folder }))),
    budget: merged(({ budget }) => budget),
    secrets: all.flatMap(({ secrets }) => secrets ?? []),
    agent: merged(({ agent }) => agent),
    auth: all.reduce(mergeAuth, undefined),
    callers: merged(({ callers }) => callers),
    defaultCaller: layers.findLast((layer) => layer.defaultCaller !== undefined)?.defaultCaller,
  };
}

/** An `auth` of another kind replaces the outer one, since the two kinds have no key in common. */
function mergeAuth(outer: Auth | undefined, { auth: given }: Config): Auth | undefined {
  if (given === false) return undefined;
  const auth: Auth | undefined = given?.clientId === undefined ? given : { kind: "oauth", ...given };
  return auth && (auth.kind ?? outer?.kind) === outer?.kind ? { ...outer, ...auth } : (auth ?? outer);
}

/** A layer's stubs come before all that outer layers say of the backend. `recorded` and `passthrough` replace all that. */
function backendsOf(layers: Layer[]): Settings["backends"] {
  const backends: Settings["backends"] = new Map();
  for (const { values, folder, place: whole } of layers) {
    for (const [written, given] of Object.entries(values.backends ?? {})) {
      const [name, place] = [backendName(written), whole.below("backends", written)];
      const outer = backends.get(name);
      if (Array.isArray(given)) {
        const stubs = given.map((definition, index) => ({ definition, folder, place: place.below(index) }));
        backends.set(name, { stubs: [...stubs, ...(outer?.stubs ?? [])], real: outer?.real, place });
      } else {
        const [mode, ignore = []] = typeof given === "string" ? [given] : ["recorded" as const, given.recorded.ignore];
        backends.set(name, { stubs: [], real: { mode, ignore }, place });
      }
    }
  }
  return backends;
}

/** The origins that name backends. */
export const originsOf = ({ backends }: Settings) => [...backends.keys()].filter(isOrigin);

export const hasRecordedBackend = ({ backends }: Settings) =>
  [...backends.values()].some(({ real }) => real?.mode === "recorded");

/** The templates that are filled once for a workspace. */
export function workspaceTemplates(settings: Settings): Json {
  const { server, env, client, secrets, template, layers, auth } = settings;
  const { command, url, create, cwd, headers, startTimeout, logs } = server;
  const requires = layers.flatMap(({ values }) => values.requires ?? []);
  return {
    command,
    package: server.package?.path,
    userConfig: server.package && server.userConfig,
    url,
    cwd: cwd?.path,
    headers,
    startTimeout,
    logs,
    serverEnv: server.env,
    env,
    client,
    secrets,
    template: template?.path,
    requires,
    auth: url === undefined && !create ? undefined : auth,
    issuer: url !== undefined && auth?.kind === "oauth" && auth.clientId === undefined ? "${issuer}" : undefined,
    caller: settings.callers[settings.defaultCaller ?? ""],
  };
}

/** The templates that are filled when a backend gets a request. */
export function stubTemplates(settings: Settings, layers = settings.layers): Json {
  return layers.map(({ values }) => values.backends ?? null);
}

/** The templates that are filled for each step. */
export function stepTemplates({ failsWhen, timeout, delay }: Settings): Json {
  return { failsWhen, timeout, delay };
}
