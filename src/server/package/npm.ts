import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, posix, relative } from "node:path";
import { NoVerdict } from "../../core/errors.js";
import { type JsonObject, objectAt, partsOf, textAt } from "../../core/json.js";
import { findProgram } from "../../environment/find-program.js";
import { checkTarball } from "./archives.js";
import { copyProject, GIT_LOCATIONS } from "./copy-project.js";
import { npmLock } from "./dependencies.js";
import type { Installation, Program } from "./installation.js";
import { type InstallJob, runInstaller, withoutVariables } from "./installer.js";
import { dataOf, filesOf, workspaceTop } from "./project-files.js";
import { npmSettings } from "./registry-settings.js";

/** An npm that runs us passes its own flags on in variables, as `npm publish --dry-run` does. These override them. */
const PLAIN = ["--dry-run=false", "--global=false", "--json=false", "--loglevel=warn", "--no-update-notifier"];
const QUIET_INSTALL = ["--no-audit", "--no-fund"];
/** npm's defaults, which most users of the package have, whatever this user has set. */
const AS_USERS_INSTALL = [
  "--legacy-peer-deps=false",
  "--force=false",
  "--include=optional",
  "--include=peer",
  "--install-strategy=hoisted",
  "--prefer-offline=false",
  "--bin-links",
  "--package-lock",
  "--package-lock-only=false",
  "--save",
];

function npm(job: InstallJob, args: string[], cwd: string, fix?: string): Promise<string> {
  const env = withoutVariables(job.project.env, GIT_LOCATIONS);
  if (!findProgram("npm", env))
    throw new NoVerdict("an npm package needs npm, which is not on PATH", { fix: "Install Node.js with npm." });
  const name = ["npm", ...args.slice(0, args[0] === "run" ? 2 : 1)].join(" ");
  return runInstaller(job, { name, command: ["npm", ...args, ...PLAIN], cwd, env, fix });
}

/** Runs npm on the empty folder of the install, with the registries of `project`, where their relative paths start. */
async function npmInEmptyFolder(job: InstallJob, args: string[], project: string, fix: string): Promise<string> {
  const prefix = join(job.folder, "install");
  const top = workspaceTop(project, "npm");
  mkdirSync(prefix, { recursive: true });
  writeFileSync(join(prefix, "package.json"), "{}\n");
  writeFileSync(join(prefix, ".npmrc"), npmSettings(top), { mode: 0o600 });
  await npm(job, [...args, "--prefix", prefix], top, fix).finally(() => rmSync(join(prefix, ".npmrc")));
  return prefix;
}

/** Runs a command that is given a folder to write one tarball to, and returns the tarball. */
async function packed(job: InstallJob, pack: (flag: string) => Promise<unknown>): Promise<string> {
  const folder = join(job.folder, "packed");
  mkdirSync(folder);
  await pack(`--pack-destination=${folder}`);
  return join(folder, `${readdirSync(folder)[0]}`);
}

export function downloadTarball(spec: string, job: InstallJob): Promise<string> {
  const fix = "Check the name and the version. A private package needs its registry and its token in .npmrc.";
  return packed(job, (flag) =>
    npmInEmptyFolder(job, ["pack", spec, flag, "--prefer-offline=false"], job.project.root, fix),
  );
}

/** Builds and packs a copy of a project. `files` are those of the copy after the build. */
export async function buildTarball(project: string, job: InstallJob): Promise<{ archive: string; files: string[] }> {
  const manifest = dataOf(join(project, "package.json"));
  const { build, prepack, prepare, postpack } = objectAt(manifest.scripts);
  const needsModules =
    build ?? prepack ?? prepare ?? postpack ?? manifest.bundleDependencies ?? manifest.bundledDependencies;
  const top = workspaceTop(project, "npm");
  const topCopy = await copyProject(top, job, (path) => !needsModules && basename(path) === "node_modules");
  const copy = join(topCopy, relative(top, project));
  const fix =
    "The command ran in a copy of the project. Make it work in the project, or pack the package yourself and give the .tgz.";
  const hasDependencies = [manifest, dataOf(join(top, "package.json"))].some(
    (each) => each.dependencies ?? each.devDependencies,
  );
  if (needsModules && hasDependencies && ![copy, topCopy].some((folder) => existsSync(join(folder, "node_modules"))))
    await npm(job, ["install", "--include=dev", "--include-workspace-root", ...QUIET_INSTALL], copy, fix);
  const packingBuilds =
    /\b(run|yarn|pnpm) build(?![\w:-])/.test(`${prepack} ${prepare}`) &&
    (await npm(job, ["config", "get", "ignore-scripts"], topCopy)).trim() === "false";
  if (build && !packingBuilds) await npm(job, ["run", "build"], copy, fix);
  const archive = await packed(job, (flag) => npm(job, ["pack", flag], copy, fix));
  return { archive, files: filesOf(copy) };
}

export async function installTarball(tarball: string, project: string, job: InstallJob): Promise<Installation> {
  const files = await checkTarball(tarball, job.project.limits);
  const fix =
    "Users install the package like this, with no lockfile. Check `dependencies` in package.json, and the install scripts.";
  const prefix = await npmInEmptyFolder(job, ["install", tarball, ...QUIET_INSTALL, ...AS_USERS_INSTALL], project, fix);
  const [name = ""] = Object.keys(objectAt(dataOf(join(prefix, "package.json")).dependencies));
  const root = join(prefix, "node_modules", name);
  const bin = join(prefix, "node_modules", ".bin");
  const manifest = dataOf(join(root, "package.json"));
  return {
    name,
    version: textAt(manifest, "version") ?? "",
    root,
    files,
    bin,
    programs: programsOf(manifest, files, bin),
    dependencies: npmLock(join(prefix, "package-lock.json")).filter((each) => each.name !== name),
  };
}

function programsOf(manifest: JsonObject, files: string[], bin: string): Program[] {
  const folder = textAt(manifest, "directories", "bin");
  const inFolder = files.filter((file) => folder && file.startsWith(posix.join(folder, "/")));
  const declared = typeof manifest.bin === "string" ? { [`${manifest.name}`]: manifest.bin } : manifest.bin;
  return partsOf(declared ?? Object.fromEntries(inFolder.map((file) => [file, file]))).map(([key, file]) => {
    const name = posix.basename(`${key}`);
    return { name, command: [join(bin, name)], file: posix.join(".", `${file}`.replaceAll("\\", "/")) };
  });
}
