import { realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { BackendProxy } from "../backends/proxy.js";
import type { Project } from "../config/project.js";
import { registerSecrets } from "../config/register-secrets.js";
import { DEFAULT_TIMEOUT, originsOf, type Settings, stubTemplates, workspaceTemplates } from "../config/settings.js";
import { isBuiltIn, isPort } from "../config/variable-check.js";
import { referencesIn } from "../config/variable-syntax.js";
import { type EnvVars, Variables } from "../config/variables.js";
import { NoVerdict } from "../core/errors.js";
import { type Json, objectAt } from "../core/json.js";
import { asText } from "../core/text.js";
import type { Launch } from "../environment/child-process-group.js";
import { copyTemplate } from "../environment/copy-template.js";
import type { Listener } from "../environment/loopback.js";
import { prepareOutFolder } from "../environment/out-folder.js";
import { releasePort, reservePort } from "../environment/ports.js";
import { Workspace } from "../environment/workspace.js";
import { CallerTokens } from "./caller-tokens.js";
import type { PackagedServer } from "./package/packaged-server.js";
import { findFiles } from "./server-log-reader.js";
import { newUnique } from "./unique.js";
import { withVariables } from "./values-to-variables.js";

/** Variables that any program needs to run. They are inherited even with `inheritEnv: false`. */
const ESSENTIAL =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|TMPDIR|TEMP|PATHEXT|SYSTEMROOT|COMSPEC|USERPROFILE|APPDATA)$/i;

/** A workspace with its variables: all that is needed to start a server in it. */
export class TestEnvironment {
  readonly workspace: Workspace;
  readonly variables: Variables;
  readonly suite: string;
  /** The origins whose requests go to the proxy. */
  readonly origins = new Set<string>();
  /** Absent unless a backend is named by an origin. */
  proxy?: BackendProxy;
  /** Absent unless the server is a package. */
  packaged?: PackagedServer;
  readonly callerTokens = new CallerTokens();
  private opened?: Promise<void>;
  private issuer?: Promise<Listener>;
  private readonly ports = new Map<string, Promise<number>>();

  /** `shared` are the variables of the global set-up. */
  constructor(
    readonly project: Project,
    public settings: Settings,
    { name, suite }: { name: string; suite: string },
    shared: Map<string, Json> = new Map(),
  ) {
    const { redactor } = project;
    this.suite = suite;
    this.workspace = new Workspace(
      prepareOutFolder(project.out),
      redactor.text(name),
      redactor.text(suite),
      project.limits.stderrSize,
    );
    const builtIn = new Map<string, Json>([
      ["workspace", this.workspace.path],
      ["root", project.root],
      ["unique", newUnique()],
    ]);
    const captures = new Map<string, Json>();
    for (const [key, value] of shared) (isBuiltIn(key) ? builtIn : captures).set(key, value);
    this.variables = new Variables({ env: project.env, builtIn, captures }, settings.vars);
    this.workspace.findLogs = async () => {
      const patterns = settings.server.logs.map((pattern) => this.variables.lenient.text(pattern));
      return (await Promise.all(patterns.map((pattern) => findFiles(pattern, this.workspace)))).flat();
    };
  }

  /** The timeout of a request that belongs to no step. */
  get timeoutMs(): number {
    return this.variables.duration(this.settings.timeout ?? DEFAULT_TIMEOUT);
  }

  /** Fills the workspace and its variables, once. */
  open(): Promise<void> {
    this.opened ??= this.fill();
    return this.opened;
  }

  private async fill(): Promise<void> {
    const { settings, variables, workspace, project } = this;
    await this.prepare([workspaceTemplates(settings), stubTemplates(settings), settings.vars]);
    registerSecrets(settings, variables, project.redactor);
    await this.startProxy(settings);
    if (!settings.template) return;
    const template = resolve(settings.template.folder, variables.text(settings.template.path));
    if (!statSync(template, { throwIfNoEntry: false })?.isDirectory())
      throw new NoVerdict(`the template ${template} is not a folder`);
    copyTemplate(template, workspace.path, realpathSync.native(project.out));
  }

  /** Creates the lazy variables that a template uses: ports and the issuer. */
  async prepare(template: Json): Promise<void> {
    for (const { name, fallback } of referencesIn(template)) {
      if (fallback) await this.prepare(fallback);
      if (this.variables.bindings.builtIn.has(name)) continue;
      if (name === "issuer") {
        this.issuer ??= this.startIssuer();
        this.variables.bindings.builtIn.set(name, (await this.issuer).url);
      }
      if (!isPort(name)) continue;
      const port = this.ports.get(name) ?? reservePort();
      this.ports.set(name, port);
      this.variables.bindings.builtIn.set(name, await port);
    }
  }

  /** Starts the proxy, once, if any backend is named by an origin. */
  async startProxy(settings: Settings): Promise<void> {
    for (const origin of originsOf(settings)) this.origins.add(origin);
    if (this.proxy || this.origins.size === 0) return;
    const { BackendProxy } = await import("../backends/proxy.js");
    this.proxy = await BackendProxy.start(this.origins, join(this.workspace.folder, "proxy"));
  }

  private async startIssuer() {
    const { loadOAuth, redactor } = this.project;
    const { tokenLifetime: lifetime, tokenType } = this.settings.auth ?? {};
    const seconds = lifetime === undefined ? undefined : Math.ceil(this.variables.duration(lifetime) / 1000);
    return (await loadOAuth()).startIssuer({ accessTokenLifetime: seconds, tokenType }, redactor);
  }

  /** The environment of a step's command. A variable that depends on a later capture is left out. */
  commandEnvironment(variables: Variables): EnvVars {
    const own = variables.available(this.settings.env).map(([name, value]) => [name, asText(value)]);
    return { ...this.inherited(true), ...Object.fromEntries(own) };
  }

  /** Resolves a relative program path against `folder`. Arguments are never rewritten. */
  locate([program = "", ...args]: string[], folder: string): string[] {
    return [/[\\/]/.test(program) ? resolve(folder, program) : program, ...args];
  }

  /** `callerEnv` is what one caller adds to the environment. */
  serverLaunch(callerEnv: EnvVars = {}, variables = this.variables): Launch | undefined {
    const { settings, workspace, packaged, project } = this;
    const { command, package: source, userConfig, origin, cwd, inheritEnv } = settings.server;
    // Until a package is installed, `command` has only its arguments.
    if (!command || !origin || (source && !packaged)) return undefined;
    const usual = settings.template ? workspace.path : (packaged?.cwd ?? origin.folder);
    const words = command.map((word) => variables.text(word));
    const program = packaged?.launch(objectAt(variables.value(userConfig)), origin.folder, project);
    const launch = {
      command: program ? [...program.command, ...words] : this.locate(words, origin.folder),
      cwd: cwd ? resolve(cwd.folder, variables.text(cwd.path)) : usual,
      env: { ...this.inherited(inheritEnv), ...program?.env, ...this.ownEnvironment(variables), ...callerEnv },
    };
    return this.proxy?.redirect(launch) ?? launch;
  }

  /** What the settings add to the server's environment. */
  ownEnvironment(variables = this.variables): Record<string, string> {
    return { ...variables.texts(this.settings.env), ...variables.texts(this.settings.server.env) };
  }

  /** Replaces the values of built-in variables with their `${names}`, so the result is the same on any machine and in any run. */
  withVariables(value: Json, variables = this.variables): Json {
    return withVariables(value, variables.bindings.builtIn);
  }

  private inherited(all: boolean): EnvVars {
    const { name, id, logFile, folder } = this.workspace;
    const ours = Object.entries(this.project.env).filter(([key]) => all || ESSENTIAL.test(key));
    // A workspace lies inside the user's repository, which git in a test would otherwise find and change.
    const git = { GIT_CEILING_DIRECTORIES: folder };
    return { ...Object.fromEntries(ours), ...git, MCP_TEST_NAME: name, MCP_TEST_ID: id, MCP_LOG_FILE: logFile };
  }

  async close(): Promise<void> {
    for (const port of this.ports.values()) releasePort(await port);
    await (await this.issuer)?.close();
    await this.proxy?.close();
  }
}
