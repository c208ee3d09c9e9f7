import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { NoVerdict } from "../../core/errors.js";
import { portablePath } from "../../core/portable-path.js";
import { findProgram } from "../../environment/find-program.js";
import { readFromZip } from "./archives.js";
import { copyProject, GIT_LOCATIONS } from "./copy-project.js";
import { type Distribution, distributions, sitePackagesOf } from "./dependencies.js";
import type { Installation, Program } from "./installation.js";
import { type InstallJob, runInstaller, withoutVariables } from "./installer.js";
import { filesOf, normalName, workspaceTop } from "./project-files.js";
import { uvSettings } from "./registry-settings.js";

const IS_WINDOWS = process.platform === "win32";

/** These would put the developer's own packages or pins into an install, or send it to another folder. */
const CHECKOUT_VARIABLES =
  /^(PYTHON(PATH|HOME)|VIRTUAL_ENV|PIP_(CONSTRAINT|REQUIREMENT|TARGET|PREFIX|ROOT|PYTHON|NO_DEPS|REQUIRE_HASHES)|UV_(CONSTRAINT|OVERRIDE|RESOLUTION|REQUIRE_HASHES|SYSTEM_PYTHON|PROJECT|PROJECT_ENVIRONMENT|WORKING_DIR))$/;

/** setuptools reads back the file list of an earlier build, and would ship what the project no longer includes. */
const EARLIER_BUILD = /\.egg-info$|^build\/(lib|bdist)[^/]*$/;

const envOf = ({ project }: InstallJob) =>
  withoutVariables(withoutVariables(project.env, CHECKOUT_VARIABLES), GIT_LOCATIONS);
const environmentOf = ({ folder }: InstallJob) => join(folder, "install");
const binOf = (job: InstallJob) => join(environmentOf(job), IS_WINDOWS ? "Scripts" : "bin");
const pythonOf = (job: InstallJob) => join(binOf(job), "python");

export const findUv = (job: InstallJob) => findProgram("uv", envOf(job));

export function uv(job: InstallJob, args: string[], cwd: string, fix?: string): Promise<string> {
  const name = ["uv", ...args.slice(0, args[0] === "pip" ? 2 : 1)].join(" ");
  return runInstaller(job, { name, command: ["uv", ...args], cwd, env: envOf(job), fix });
}

/** Runs pip in the environment of the install. It starts in `project`, where the relative paths of its settings do. */
async function pip(job: InstallJob, args: string[], project: string, fix: string): Promise<void> {
  const env = envOf(job);
  const environment = environmentOf(job);
  if (!existsSync(environment)) {
    const names = IS_WINDOWS ? ["py", "python"] : ["python3", "python"];
    const python = names.find((name) => findProgram(name, env));
    if (!python)
      throw new NoVerdict("a Python package needs uv or Python, and neither is on PATH", { fix: "Install uv." });
    const command = [python, "-I", "-m", "venv", environment];
    await runInstaller(job, {
      name: `${python} -m venv`,
      command,
      cwd: project,
      env,
      fix: "Install uv, or Python's venv module.",
    });
    const settings = IS_WINDOWS ? "pip.ini" : "pip.conf";
    const own = join(job.project.env.VIRTUAL_ENV ?? join(project, ".venv"), settings);
    if (existsSync(own)) copyFileSync(own, join(environment, settings));
  }
  // `python -m pip` would search the project too, and take the metadata there for that of an installed package.
  const command = [join(binOf(job), "pip"), ...args, "--quiet", "--no-input", "--disable-pip-version-check"];
  await runInstaller(job, { name: `pip ${args[0]}`, command, cwd: project, env, fix });
}

/** Builds a wheel from a copy of a project. uv makes it from the source distribution, as for a release. */
export async function buildWheel(project: string, job: InstallJob): Promise<{ archive: string; files: string[] }> {
  const top = workspaceTop(project, "python");
  const skips = (path: string) => basename(path) === "node_modules" || EARLIER_BUILD.test(portablePath(project, path));
  const copy = join(await copyProject(top, job, skips), relative(top, project));
  const files = filesOf(copy);
  const wheels = join(job.folder, "packed");
  const fix =
    "The command ran in a copy of the project. Make it work in the project, or build the wheel yourself and give the .whl.";
  if (findUv(job)) await uv(job, ["build", "--no-sources", "--out-dir", wheels, "."], copy, fix);
  else await pip(job, ["wheel", "--no-deps", "--wheel-dir", wheels, copy], project, fix);
  return { archive: join(wheels, `${readdirSync(wheels).find((name) => name.endsWith(".whl"))}`), files };
}

export async function installWheel(
  wheel: string,
  extras: string,
  project: string,
  job: InstallJob,
): Promise<Installation> {
  const metadata = (await readFromZip(wheel, /^[^/]+\.dist-info\/METADATA$/, job.project.limits)) ?? "";
  const field = (name: string) => new RegExp(`^${name}: *(.+)`, "im").exec(metadata)?.[1];
  const name = field("Name");
  if (!name) throw new NoVerdict(`${basename(wheel)} is not a wheel: it has no METADATA with a name`);
  return installRequirement({ name, spec: wheel + extras, python: field("Requires-Python") }, project, job);
}

/** `python` is the range of Python versions that the package needs, if that is known. */
export async function installRequirement(
  { name, spec, python }: { name: string; spec: string; python?: string },
  project: string,
  job: InstallJob,
): Promise<Installation> {
  const environment = environmentOf(job);
  const fix =
    "Users install the package like this, with no lockfile. Check its name, its version and its dependencies.";
  if (findUv(job)) {
    const cwd = join(job.folder, "uv");
    mkdirSync(cwd);
    writeFileSync(join(cwd, "uv.toml"), uvSettings(workspaceTop(project, "python")), { mode: 0o600 });
    const version = python && !job.project.env.UV_PYTHON ? [`--python=${python}`] : [];
    await uv(job, ["venv", "--no-project", ...version, environment], cwd);
    // Python would otherwise compile every module at the first start, which counts against the start's timeout.
    const args = ["pip", "install", "--compile-bytecode", "--python", environment, spec];
    await uv(job, args, cwd, `${fix} uv does not read pip's settings, so give it a private index in UV_DEFAULT_INDEX.`);
    rmSync(cwd, { recursive: true });
  } else await pip(job, ["install", "--no-user", spec], project, fix);
  const all = distributions(environment);
  const own = all.find((each) => each.name === normalName(name));
  if (!own) throw new NoVerdict(`the installer succeeded, but ${name} is not in ${environment}`);
  return {
    name,
    version: own.version,
    root: sitePackagesOf(environment),
    files: own.files,
    bin: binOf(job),
    programs: programsOf(own, job),
    dependencies: all.flatMap(({ files, metadata, ...each }) => (each.name === own.name ? [] : each)),
  };
}

/** The programs that the install put on PATH. Without any, the modules that `python -m` can run. */
function programsOf({ metadata, files }: Distribution, job: InstallJob): Program[] {
  const record = readFileSync(join(metadata, "RECORD"), "utf8");
  const scripts = [...record.matchAll(/^(?:\.\.[\\/])+(?:bin|Scripts)[\\/]([^\\/,]+?)(?:\.exe)?,/gm)];
  if (scripts.length > 0) return scripts.map(([, name = ""]) => ({ name, command: [join(binOf(job), name)] }));
  const modules = files.flatMap((file) => /^(\w+)\/__main__\.py$/.exec(file)?.[1] ?? []);
  return modules.map((name) => ({ name, command: [pythonOf(job), "-m", name] }));
}
