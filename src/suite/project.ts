import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { at, type Json } from "../core/json.js";
import { setLimits } from "../core/limits.js";
import { Redactor } from "../core/redactor.js";
import type { PlanAgentTest } from "./agents.js";
import type { OAuthFeature } from "./credentials.js";
import { readSource } from "./files/read-source.js";
import { TextFile } from "./files/text-file.js";
import type { Config } from "./schema.js";
import { type Environment, Scope } from "./scope.js";
import type { Layer } from "./settings.js";

export const CONFIG_NAME = "wiretrial.yaml";

export interface Features {
  agents(): Promise<{ planAgentTest: PlanAgentTest }>;
  oauth(): Promise<OAuthFeature>;
}

/** What surrounds all suites of a run. */
export interface Project {
  cwd: string;
  root: string;
  /** The real environment, over `.env`. */
  env: Environment;
  dotEnv: Environment;
  /** Not yet validated. */
  config: Layer[];
  /** The folder that runs write to. It may not exist yet. */
  out: string;
  redactor: Redactor;
  features: Features;
}

export interface ProjectOptions {
  config?: string;
  out?: string;
  /** The current folder is the root, and no config is read. */
  here?: boolean;
}

export async function loadProject(
  cwd: string,
  options: ProjectOptions,
  features: Features,
  redactor = new Redactor(),
): Promise<Project> {
  const { configFile, root, out } = locateProject(cwd, options);
  const dotEnv = await readDotEnv(join(root, ".env"), cwd);
  const env = { ...dotEnv, ...process.env };
  redactor.addNamed(env);
  const place = configFile === undefined ? undefined : await readSource(configFile, cwd);
  setLimits(at(place?.value, "limits"));
  const config = place && place.value !== null ? [{ values: place.value as Config, folder: root, place }] : [];
  return { cwd, root, env, dotEnv, config, out, redactor, features };
}

/** Where a project's files are. None of them is read. */
export function locateProject(cwd: string, options: ProjectOptions) {
  const named = options.config === undefined ? undefined : resolve(cwd, options.config);
  const configFile = options.here ? undefined : (named ?? findUpward(cwd));
  const root = configFile ? dirname(configFile) : cwd;
  return { configFile, root, out: options.out === undefined ? join(root, ".wiretrial") : resolve(cwd, options.out) };
}

/** Fills in what is known before any workspace exists, and leaves the other variables as they are. */
export function earlyScope({ env, root }: Project, vars: Scope["vars"], shared: Map<string, Json> = new Map()): Scope {
  return new Scope({ env, builtIn: new Map([["root", root], ...shared]), captures: new Map(), lenient: true }, vars);
}

function findUpward(folder: string): string | undefined {
  const file = join(folder, CONFIG_NAME);
  if (existsSync(file)) return file;
  return dirname(folder) === folder ? undefined : findUpward(dirname(folder));
}

async function readDotEnv(file: string, cwd: string): Promise<Environment> {
  // Python projects often have a folder of this name.
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return {};
  const { parse } = await import("dotenv");
  return parse(new TextFile(file, relative(cwd, file)).text);
}
