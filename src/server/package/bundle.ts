// An .mcpb bundle is a ZIP file with the server, its dependencies, and a manifest that says how to start it.

import { readFileSync } from "node:fs";
import { dirname, join, posix, resolve, sep } from "node:path";
import { MANIFEST_SCHEMAS_LOOSE } from "@anthropic-ai/mcpb/browser";
import { NoVerdict } from "../../core/errors.js";
import type { Finding } from "../../core/finding.js";
import { formatPath, parseJson, textAt } from "../../core/json.js";
import { nearestName } from "../../core/nearest-name.js";
import { count, shortList, show } from "../../core/text.js";
import { bundleTools } from "../../rules/package.js";
import { findingOf } from "../../rules/rule.js";
import { unzip } from "./archives.js";
import { distributions, nodeModules } from "./dependencies.js";
import { type Installation, unusable } from "./installation.js";
import type { InstallJob } from "./installer.js";
import type { Manifest, StartConfig } from "./manifest.js";
import { findUv, uv } from "./python.js";
import { type BundleVariables, fillBundleVariables } from "./user-config.js";

export async function installBundle(file: string, job: InstallJob): Promise<Installation> {
  const root = join(job.folder, "install");
  const files = await unzip(file, root, job.project.limits, job.signal);
  const manifest = readManifest(root, files);
  const { name, version, server, compatibility } = manifest;
  const platforms = compatibility?.platforms;
  // Many bundles of scripts list only the systems that have a desktop host, and run on others too.
  if (server.type === "binary" && platforms && !platforms.includes(process.platform))
    throw new NoVerdict(`the bundle's program is for ${platforms.join(" and ")}, and this is ${process.platform}`);
  const uvProgram = server.type === "uv" ? findUv(job) : undefined;
  if (server.type === "uv") {
    if (!uvProgram) throw new NoVerdict("the bundle needs uv, which is not on PATH", { fix: "Install uv." });
    await uv(job, ["sync", "--no-dev", "--compile-bytecode"], root, "Check the pyproject.toml in the bundle.");
  }
  const ofPython = distributions(join(root, ".venv")).map(({ files, metadata, ...each }) => each);
  const dependencies = [...nodeModules(join(root, "node_modules")), ...ofPython];
  return { name, version, root, files, programs: [], bin: uvProgram && dirname(uvProgram), dependencies, manifest };
}

function readManifest(root: string, files: string[]): Manifest {
  if (!files.includes("manifest.json"))
    throw unusable("the bundle has no manifest.json at its top", "Pack the folder that holds it, with `mcpb pack`.");
  const fix = "Run `mcpb validate manifest.json`.";
  const data = parseJson(new TextDecoder().decode(readFileSync(join(root, "manifest.json"))));
  if (data === undefined) throw unusable("the bundle's manifest.json is not JSON", fix);
  const version = textAt(data, "manifest_version") ?? textAt(data, "dxt_version");
  if (version === undefined) throw unusable("the bundle's manifest.json has no manifest_version", fix);
  const [, schema] = Object.entries(MANIFEST_SCHEMAS_LOOSE).find(([each]) => each === version) ?? [];
  if (!schema) {
    const known = Object.keys(MANIFEST_SCHEMAS_LOOSE).join(", ");
    throw new NoVerdict(`the bundle has the manifest_version ${show(version)}, and wiretrial reads ${known}`);
  }
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `${formatPath(path)} (${message})`);
  throw unusable(`the bundle's manifest.json is not valid at ${shortList(faults, 3)}`, fix);
}

const entryPointOf = ({ server }: Manifest) => posix.normalize(server.entry_point.replaceAll("\\", "/"));

/** The entry point, if this system starts it. A bundle that starts another program, such as npx, has one only for form's sake. */
export function startedFileOf(manifest: Manifest): string | undefined {
  const entry = entryPointOf(manifest);
  const { command, args = [] } = configOf(manifest);
  return [command, ...args].some((word) => word.endsWith(entry)) ? entry : undefined;
}

/** How the server starts on this system. Its variables are still unfilled. */
function configOf(manifest: Manifest): StartConfig {
  const { type, mcp_config: config } = manifest.server;
  if (config) return { ...config, ...config.platform_overrides?.[process.platform] };
  if (type === "uv") return { command: "uv", args: ["run", entryPointOf(manifest)] };
  throw unusable(
    "the bundle's manifest.json has no server.mcp_config",
    "Add `server.mcp_config` to manifest.json, with the command that starts the server.",
  );
}

/** The command and the variables that the manifest gives its server on this system. */
export function bundleLaunch(
  manifest: Manifest,
  root: string,
  userVariables: BundleVariables,
): { command: string[]; env: Record<string, string> } {
  const entry = entryPointOf(manifest);
  const { command, args = [], env } = configOf(manifest);
  const variables = { __dirname: root, pathSeparator: sep, "/": sep, ...userVariables };
  const filled = fillBundleVariables({ command, args, env }, variables);
  // The specification's examples name the program and the entry point by their paths in the bundle.
  const program = /[\\/]/.test(filled.command) ? resolve(root, filled.command) : filled.command;
  const words = filled.args.map((word) => (posix.normalize(word) === entry ? join(root, entry) : word));
  const ofUv = manifest.server.type === "uv" && { UV_PROJECT: root, UV_NO_SYNC: "1" };
  return { command: [program, ...words], env: { ...ofUv, ...filled.env } };
}

/** Compares the tools that the manifest lists with those of the server. A manifest need not list any. */
export function compareTools(manifest: Manifest, real: string[]): Finding[] {
  const { tools, tools_generated: generated, user_config: settings = {} } = manifest;
  if (!tools) return [];
  const listed = tools.map(({ name }) => name);
  const unlisted = real.filter((name) => !listed.includes(name));
  const mayVary = generated || Object.values(settings).some(({ type }) => type === "boolean");
  const absent = listed.filter((name) => !real.includes(name));
  const findings = absent.map((name) => {
    const near = nearestName(name, unlisted);
    return findingOf(bundleTools, {
      subject: name,
      severity: mayVary ? "warning" : "error",
      message: `manifest.json lists the tool ${show(name)}, which the server does not have`,
      evidence: near?.likely ? `the server has ${show(near.name)}` : undefined,
    });
  });
  if (generated || unlisted.length === 0) return findings;
  const message = `manifest.json does not list ${count(unlisted.length, "tool")} of the server: ${shortList(unlisted)}`;
  return [...findings, findingOf(bundleTools, { subject: "manifest.json", severity: "warning", message })];
}
