import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, extname, join, relative } from "node:path";
import type { PackageSource } from "../../config/package-source.js";
import { InvalidInput, NoVerdict } from "../../core/errors.js";
import { foldersAbove, isInside, realLocation } from "../../environment/real-paths.js";
import { removeFolder } from "../../environment/workspace.js";
import { installBundle } from "./bundle.js";
import { lockedVersions } from "./dependencies.js";
import type { Checkout, Ecosystem, Installation } from "./installation.js";
import { BUILDING_VARIABLE, type InstallJob } from "./installer.js";
import { buildTarball, downloadTarball, installTarball } from "./npm.js";
import { dataOf, filesOf, findProject, workspaceTop } from "./project-files.js";
import { buildWheel, installRequirement, installWheel } from "./python.js";

const PROJECT_FILES: Record<string, Ecosystem> = {
  "package.json": "npm",
  "pyproject.toml": "python",
  "setup.py": "python",
};
const FORMS = "Give the folder of an npm or Python project, a .tgz, .whl or .mcpb file, npm:NAME or pypi:NAME.";

/** Installs a package into the job's folder, as its users would get it. */
export async function install(source: PackageSource, job: InstallJob): Promise<Installation> {
  if (job.project.env[BUILDING_VARIABLE]) {
    throw new NoVerdict("a script that builds or installs the package tests the package again, without end", {
      fix: "Run these tests from `prepublishOnly` or from CI, and not from `build`, `prepack` or `prepare`.",
    });
  }
  const modules = foldersAbove(job.folder).map((folder) => join(folder, "node_modules"));
  const reachable = modules.find((path) => existsSync(path) && isInside(realLocation(job.project.root), path));
  if (reachable)
    throw new NoVerdict(
      `the folder for temporary files lies inside the project, where a server would find ${reachable}`,
      {
        fix: "Set TMPDIR to a folder outside the project.",
      },
    );
  try {
    if (source.kind === "path") return await installPath(source, job);
    if (source.kind === "pypi") return await installRequirement(source, job.project.root, job);
    return await installTarball(await downloadTarball(source.spec, job), job.project.root, job);
  } catch (error) {
    const [problem] = error instanceof InvalidInput ? error.problems : [];
    if (!problem) throw error;
    const location = problem.location && {
      ...problem.location,
      file: relative(job.project.cwd, problem.location.file),
    };
    throw new NoVerdict(problem.message, { fix: problem.fix, location });
  }
}

async function installPath({ path, extras }: PackageSource & { kind: "path" }, job: InstallJob): Promise<Installation> {
  const shown = relative(job.project.cwd, path) || ".";
  if (!existsSync(path)) throw new NoVerdict(`the package ${shown} does not exist`, { fix: FORMS });
  if (statSync(path).isDirectory()) return installProject(path, ecosystemOf(path, shown), extras, job);
  const ecosystem = PROJECT_FILES[basename(path)];
  if (ecosystem) return installProject(dirname(path), ecosystem, extras, job);
  const installers: Record<string, () => Promise<Installation>> = {
    ".tgz": () => installTarball(path, job.project.root, job),
    ".whl": () => installWheel(path, extras, job.project.root, job),
    ".mcpb": () => installBundle(path, job),
  };
  const installation = await installers[extname(path).toLowerCase()]?.();
  if (!installation) throw new NoVerdict(`${shown} is not a kind of package that wiretrial installs`, { fix: FORMS });
  const { name } = installation;
  const checkout = ifReadable(() => {
    const project = findProject(dirname(path), name) ?? findProject(job.project.root, name);
    return project && checkoutOf(project.path, project.ecosystem, filesOf(project.path));
  });
  return { ...installation, checkout };
}

function ecosystemOf(folder: string, shown: string): Ecosystem {
  const has = (name: string) => existsSync(join(folder, name));
  const python = ["pyproject.toml", "setup.py"].find(has);
  if (!python && has("package.json")) return "npm";
  if (!python) {
    const fix = has("manifest.json") ? "Pack the bundle with `mcpb pack`, and give the .mcpb file." : FORMS;
    throw new NoVerdict(`the folder ${shown} has no package.json, pyproject.toml or setup.py`, { fix });
  }
  // Python projects often have a package.json for their tools or their views.
  if (!dataOf(join(folder, "package.json")).bin) return "python";
  throw new NoVerdict(`the folder ${shown} has both an npm and a Python project`, {
    fix: `Name the package by its file: ${join(shown, "package.json")} or ${join(shown, python)}.`,
  });
}

async function installProject(
  folder: string,
  ecosystem: Ecosystem,
  extras: string,
  job: InstallJob,
): Promise<Installation> {
  const project = realpathSync.native(folder);
  const { archive, files } = await (ecosystem === "npm" ? buildTarball : buildWheel)(project, job);
  // A build may write its own folder into the package. No user has that folder, so the server must not find it either.
  removeFolder(join(job.folder, "build"));
  const installing =
    ecosystem === "npm" ? installTarball(archive, project, job) : installWheel(archive, extras, project, job);
  return { ...(await installing), checkout: checkoutOf(project, ecosystem, files) };
}

function checkoutOf(project: string, ecosystem: Ecosystem, files: string[]): Checkout {
  const locked = ifReadable(() => lockedVersions([project, workspaceTop(project, ecosystem)], ecosystem));
  return { ecosystem, files, versions: {}, ...locked };
}

/** The checkout only explains failures, so a broken file there, such as a lockfile with conflict markers, must not cause one. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
