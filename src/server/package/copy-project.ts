// A build writes beside its sources, so it runs in a copy of the project.

import { constants, existsSync, realpathSync } from "node:fs";
import { copyFile, lstat, mkdir, readdir, symlink, utimes } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { Deadline } from "../../core/deadline.js";
import { NoVerdict } from "../../core/errors.js";
import { findProgram } from "../../environment/find-program.js";
import { foldersAbove, isInside, realLocation } from "../../environment/real-paths.js";
import { runToEnd } from "../../environment/run-to-end.js";
import { type InstallJob, withoutVariables } from "./installer.js";
import { isReadable, isScratch } from "./project-files.js";

const GIT_MS = 5 * 60_000;

/** A git hook runs with these set, and they would lead git from the copy back to the user's repository. */
export const GIT_LOCATIONS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

/**
 * Copies all of `top` but the paths that `skips` names, and returns the copy. If it lies in a git repository, the copy lies in a
 * clone with the same tracked files, since builds take their version from tags, and read files such as `../README.md`.
 */
export async function copyProject(top: string, job: InstallJob, skips: (path: string) => boolean): Promise<string> {
  if (isInside(top, job.folder))
    throw new NoVerdict(`the folder for temporary files lies inside ${top}`, {
      fix: "Set TMPDIR to a folder outside it.",
    });
  const repository = foldersAbove(top).find((folder) => existsSync(join(folder, ".git")));
  const base = repository ?? top;
  const inCopy = (path: string) => join(job.folder, "build", basename(base), relative(base, path));
  const tracked = repository ? await cloneRepository(repository, inCopy(base), job) : [];
  const out = realLocation(job.project.out);

  async function copy(from: string, to: string): Promise<void> {
    const stats = await lstat(from).catch(() => undefined);
    if (!stats || job.signal.aborted || skips(from) || !isReadable(from)) return;
    if (stats.isSymbolicLink()) {
      const target = realpathSync.native(from);
      const isCopied = isInside(top, target);
      // `npm ci` in a build would empty the folder that such a link leads to.
      if (basename(from) === "node_modules" && !isCopied) return copy(target, to);
      await symlink(isCopied ? inCopy(target) : target, to, "junction");
    } else if (stats.isDirectory()) {
      if (from === out || (from !== top && isScratch(dirname(from), basename(from)))) return;
      await mkdir(to, { recursive: true });
      // The `.git` of a worktree or a submodule is a file that names the user's repository.
      const names = (await readdir(from)).filter((name) => name !== ".git");
      await allEnded(names.map((name) => copy(join(from, name), join(to, name))));
    } else if (stats.isFile()) {
      await copyFile(from, to, constants.COPYFILE_FICLONE);
      await utimes(to, stats.atime, stats.mtime);
    }
  }

  await copy(top, inCopy(top));
  for (const file of tracked.filter((each) => !isInside(top, each) && !isInside(each, top))) {
    await mkdir(dirname(inCopy(file)), { recursive: true });
    await copy(file, inCopy(file));
  }
  job.signal.throwIfAborted();
  return inCopy(top);
}

/** Like `Promise.all`, but nothing is still writing when it rejects. */
async function allEnded(copies: Promise<void>[]): Promise<void> {
  await Promise.allSettled(copies);
  await Promise.all(copies);
}

/** Makes a clone with the same index and no files, and returns the tracked files. Without a working git there are none. */
async function cloneRepository(repository: string, clone: string, { project, signal }: InstallJob): Promise<string[]> {
  const env = withoutVariables(project.env, GIT_LOCATIONS);
  if (!findProgram("git", env)) return [];
  const git = async (...args: string[]) => {
    const launch = { command: ["git", ...args], cwd: repository, env };
    const { exit, stdout } = await runToEnd(launch, new Deadline(GIT_MS, signal));
    return exit?.code === 0 ? stdout : undefined;
  };
  if ((await git("clone", "--quiet", "--shared", "--no-checkout", ".", clone)) === undefined) return [];
  const index = resolve(repository, `${await git("rev-parse", "--git-path", "index")}`.trim());
  if (existsSync(index)) await copyFile(index, join(clone, ".git", "index"));
  const paths = new Set((await git("ls-files", "-z"))?.split("\0").filter(Boolean));
  return [...paths].map((path) => join(repository, path));
}
