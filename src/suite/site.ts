import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import type { Json } from "../core/json.js";
import type { Launch } from "../environment/child.js";
import { prepareOutFolder } from "../environment/out-folder.js";
import { releasePort, reservePort } from "../environment/ports.js";
import { Workspace } from "../environment/workspace.js";
import type { Project } from "./project.js";
import { type Environment, Scope } from "./scope.js";
import { registerSecrets } from "./secrets.js";
import { type Settings, workspaceTemplates } from "./settings.js";
import { referencesIn } from "./template.js";
import { isPort } from "./variable-check.js";

/** What a program needs to run at all, and so gets even with `inheritEnv: false`. */
const ESSENTIAL =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|TMPDIR|TEMP|PATHEXT|SYSTEMROOT|COMSPEC|USERPROFILE|APPDATA)$/i;

/** A workspace with its variables: all that is needed to start a server in it. */
export class Site {
  readonly workspace: Workspace;
  readonly scope: Scope;
  private readonly ports = new Map<string, Promise<number>>();

  constructor(
    readonly project: Project,
    readonly settings: Settings,
    name: string,
  ) {
    this.workspace = new Workspace(prepareOutFolder(project.out), name);
    const builtIn = new Map<string, Json>([
      ["workspace", this.workspace.path],
      ["root", project.root],
      ["unique", `u${randomBytes(4).toString("hex").slice(1)}`],
    ]);
    this.scope = new Scope({ env: project.env, builtIn, captures: new Map() }, settings.vars);
  }

  async open(): Promise<void> {
    await this.prepare([workspaceTemplates(this.settings), this.settings.vars]);
    registerSecrets(this.settings, this.scope, this.project.redactor);
  }

  /** Gives a value to those variables in a template that get one only when used. */
  async prepare(template: Json): Promise<void> {
    for (const { name, fallback } of referencesIn(template)) {
      if (fallback) await this.prepare(fallback);
      if (!isPort(name) || this.scope.bindings.builtIn.has(name)) continue;
      const port = this.ports.get(name) ?? reservePort();
      this.ports.set(name, port);
      this.scope.bindings.builtIn.set(name, await port);
    }
  }

  /** The environment of every command. The server gets `server.env` on top. */
  environment(inherit = true): Environment {
    const { workspace } = this;
    return {
      ...Object.fromEntries(Object.entries(this.project.env).filter(([name]) => inherit || ESSENTIAL.test(name))),
      MCP_TEST_NAME: workspace.name,
      MCP_TEST_ID: workspace.id,
      MCP_LOG_FILE: workspace.logFile,
      ...this.scope.texts(this.settings.env),
    };
  }

  /** The words of a command. A relative program starts at `folder`; arguments are never rewritten. */
  command(words: string[], folder: string): string[] {
    const [program = "", ...args] = words.map((word) => this.scope.text(word));
    return [/[\\/]/.test(program) ? resolve(folder, program) : program, ...args];
  }

  serverLaunch(): Launch | undefined {
    const { command, origin, cwd, env, inheritEnv } = this.settings.server;
    if (!command || !origin) return undefined;
    return {
      command: this.command(command, origin.folder),
      cwd: cwd ? resolve(cwd.folder, this.scope.text(cwd.path)) : origin.folder,
      env: { ...this.environment(inheritEnv), ...this.scope.texts(env) },
    };
  }

  async close(): Promise<void> {
    for (const port of this.ports.values()) releasePort(await port);
  }
}
