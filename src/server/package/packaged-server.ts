import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Project } from "../../config/project.js";
import type { EnvVars } from "../../config/variables.js";
import { NoVerdict } from "../../core/errors.js";
import type { Finding } from "../../core/finding.js";
import { type Json, type JsonObject, stringsIn } from "../../core/json.js";
import { nearest } from "../../core/nearest-name.js";
import { show } from "../../core/text.js";
import { variableOf } from "../../environment/variable-names.js";
import { bundleTools } from "../../rules/package.js";
import { bundleLaunch, compareTools, startedFileOf } from "./bundle.js";
import { PackageDifferences } from "./differences.js";
import { type Installation, type Program, type ReadyInstallation, unusable } from "./installation.js";
import { secretValues, userVariables } from "./user-config.js";

/** One program of an installed package: how to start it, and what its failures have to do with the package. */
export class PackagedServer {
  /** An empty folder for the server to start in. */
  readonly cwd: string;
  private readonly differences: PackageDifferences;
  private readonly command: string[];

  /** `written` is the source as the user wrote it, and `program` the name after its `#`. */
  constructor(
    private readonly installation: ReadyInstallation,
    { written, program }: { written: string; program?: string },
  ) {
    this.cwd = installation.cwd;
    this.differences = new PackageDifferences(installation);
    const { manifest, root } = installation;
    if (manifest && program !== undefined) throw new NoVerdict(`a bundle has one server, so leave out #${program}`);
    const { command, file } = manifest
      ? { command: [], file: startedFileOf(manifest) }
      : chooseProgram(installation, written, program);
    this.command = command;
    if (file === undefined) return;
    this.requireFile(file);
    if (!manifest && /\.[cm]?[jt]s$/.test(file) && !readFileSync(join(root, file), "latin1").startsWith("#!"))
      throw unusable(
        `the package's program ${file} does not start with #!`,
        "Make `#!/usr/bin/env node` its first line, with no byte-order mark.",
      );
  }

  private requireFile(file: string): void {
    // On Windows, hosts add `.exe` to the program of a bundle.
    if ([file, `${file}.exe`].some((each) => existsSync(join(this.installation.root, each)))) return;
    const cause = this.differences.lacking(file);
    throw unusable(
      cause?.message ?? `the package lacks ${file}, the file of its program`,
      cause?.fix ?? "Correct the path, or have the `build` or `prepack` script make the file.",
    );
  }

  /** The start of the command, and the variables that the package sets. Relative paths in `userConfig` start at `folder`. */
  launch(userConfig: JsonObject, folder: string, { env, redactor }: Project): { command: string[]; env: EnvVars } {
    const { manifest, root, bin } = this.installation;
    const path = { [process.platform === "win32" && env.Path ? "Path" : "PATH"]: searchPath(env, bin) };
    if (!manifest) return { command: this.command, env: path };
    const variables = userVariables(manifest, userConfig, folder, env.HOME);
    for (const value of secretValues(manifest.user_config as Json | undefined, userConfig))
      redactor.add(value, "a sensitive user setting");
    const launch = bundleLaunch(manifest, root, variables);
    return { command: launch.command, env: { ...path, ...launch.env } };
  }

  /** What is wrong with a bundle whose server has these tools. */
  judgeTools(names: string[]): Finding[] {
    const { manifest } = this.installation;
    return manifest ? compareTools(manifest, names) : [];
  }

  /** Adds what differs from the checkout to a fault. `log` is the end of the server's stderr. */
  explain(finding: Finding, log: string[]): Finding {
    const { rule, message, evidence, stderr, serverLog, differences = [], packageDifferences } = finding;
    if (packageDifferences || rule === bundleTools.id) return finding;
    const values = differences.flatMap(({ actual }) => stringsIn(actual));
    const own = [message, evidence, ...values, stderr, serverLog].join("\n");
    // The log of a shared server also has the errors of earlier tests. But a crash is explained by more than its last lines.
    const cause = this.differences.causeOf(stderr === undefined ? own : [own, ...log].join("\n"));
    if (!cause) {
      const recent = this.differences.causeOf(log.join("\n"));
      return { ...finding, packageDifferences: recent ? [recent.message] : this.differences.describe() };
    }
    return { ...finding, message: `${message}: ${cause.message}`, fix: cause.fix, packageDifferences: [] };
  }
}

function chooseProgram({ name, programs, files }: Installation, written: string, wanted?: string): Program {
  const names = programs.map((each) => each.name);
  const [first] = programs;
  if (!first) {
    const where = files.includes("package.json") ? "`bin` in package.json" : "[project.scripts] in pyproject.toml";
    throw unusable(`the package ${name} declares no program`, `Name the server's program under ${where}.`);
  }
  if (wanted === undefined) {
    if (programs.every((each) => each === first || (each.file !== undefined && each.file === first.file))) return first;
    throw new NoVerdict(`the package ${name} has several programs: ${names.join(", ")}`, {
      fix: `Name one, as in '${written}#${names.find((each) => /mcp|server/.test(each)) ?? first.name}'.`,
    });
  }
  const found = programs.find((each) => each.name === wanted);
  if (found) return found;
  throw new NoVerdict(`the package ${name} has no program ${show(wanted)}`, { fix: nearest(wanted, names) });
}

/**
 * Our own PATH has the checkout's development tools on it, under npm or in a virtual environment. No user has those. The Node that
 * runs us comes last, in case it was among them.
 */
function searchPath(env: EnvVars, bin: string | undefined): string {
  const isOfCheckout = (folder: string) =>
    /node_modules[\\/]\.bin$/.test(folder) || existsSync(join(folder, "..", "pyvenv.cfg"));
  const folders = (variableOf(env, "PATH") ?? "").split(delimiter).filter((folder) => !isOfCheckout(folder));
  return [...new Set([bin, ...folders, dirname(process.execPath)])].filter(Boolean).join(delimiter);
}
