import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { TextFile } from "../config/files/text-file.js";
import type { Project } from "../config/project.js";
import { InvalidInput } from "../core/errors.js";
import { portablePath } from "../core/portable-path.js";
import { lastLines, show } from "../core/text.js";
import { describeFileError } from "../environment/file-error.js";
import type { Contract } from "../protocol/contract.js";
import { CONTRACT_NAME, parseContract, SAVE_IT } from "./contract-file.js";

/** The file that a user names, or else the one in the root. */
export function locateContract(named: string | undefined, { cwd, root }: Project): { path: string; shown: string } {
  const path = named === undefined ? join(root, CONTRACT_NAME) : resolve(cwd, named);
  return { path, shown: named ?? relative(cwd, path) };
}

/** Reads `FILE`, `git:REF` or `git:REF:FILE`. */
export function readContract(named: string | undefined, project: Project): { contract: Contract; shown: string } {
  const [, ref, file = ref === undefined ? named : undefined] = /^git:([^:]*)(?::(.+))?$/s.exec(named ?? "") ?? [];
  const { path, shown } = locateContract(file, project);
  if (ref === undefined && !existsSync(path))
    throw new InvalidInput({ message: `there is no contract at ${shown}`, fix: SAVE_IT });
  const text = ref === undefined ? new TextFile(path, shown, project.limits) : readFromGit(ref, path, shown, project);
  return { contract: parseContract(text), shown: text.shown };
}

function readFromGit(ref: string, path: string, shown: string, { cwd, limits }: Project): TextFile {
  const refuse = (message: string, fix?: string) => new InvalidInput({ message: `git:${ref}: ${message}`, fix });
  const git = (...args: string[]) => {
    const { error, status, stdout, stderr } = spawnSync("git", args, { cwd, maxBuffer: limits.suiteSize });
    if (error) throw refuse(`cannot run git: ${describeFileError(error)}`);
    return { output: status === 0 ? stdout : undefined, complaint: lastLines(`${stderr}`).replace(/^fatal: /, "") };
  };
  if (!/^[^-]/.test(ref))
    throw refuse(`${show(ref)} is not a git ref`, "Name a branch, a tag or a commit, as in git:origin/main.");
  const commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
  if (!commit.output) {
    if (commit.complaint) throw refuse(commit.complaint);
    throw refuse(
      `git cannot find the commit ${show(ref)}`,
      "Check its name. A shallow clone, as in CI, has to fetch it first.",
    );
  }
  const { output } = git("cat-file", "blob", `${`${commit.output}`.trim()}:./${portablePath(cwd, path)}`);
  if (!output)
    throw refuse(
      `that commit has no file ${shown}`,
      "Commit a saved contract there first, or name its file: git:REF:FILE.",
    );
  return new TextFile(path, `git:${ref}:${shown}`, limits, output);
}
