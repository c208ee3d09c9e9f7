import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { NoVerdict } from "../core/errors.js";
import { isInside, realLocation } from "./real-paths.js";

/** The `.git` file of a worktree or a submodule names its repository, which git in the copy would then change. */
function pointsToOuterRepository(file: string, root: string): boolean {
  const target = basename(file) === ".git" ? /^gitdir: (.+)/.exec(readFileSync(file, "utf8"))?.[1] : undefined;
  return target !== undefined && (isAbsolute(target) || !isInside(root, resolve(dirname(file), target)));
}

/**
 * Copies a template so that no link in the copy leads out of it. A link within the template points into the copy, and any other
 * link is replaced by its target. `except` is our own output folder, which may lie inside the template.
 */
export function copyTemplate(template: string, workspace: string, except: string): void {
  const root = realpathSync.native(template);
  const copy = (from: string, to: string, entered: string[]): void => {
    const stats = lstatSync(from);
    if (stats.isSymbolicLink()) {
      const target = realLocation(from);
      if (isInside(root, target))
        symlinkSync(relative(dirname(to), join(workspace, relative(root, target))) || ".", to);
      else if (existsSync(target) && ![root, ...entered].some((each) => isInside(target, each)))
        copy(target, to, entered);
      else {
        const why = existsSync(target)
          ? "to a folder that holds it"
          : "out of the template, to something that does not exist";
        throw new NoVerdict(`the link ${from} leads ${why}`, {
          fix: "Remove it from the template, or create it in `setup`.",
        });
      }
    } else if (stats.isDirectory() && from !== except) {
      mkdirSync(to, { recursive: true });
      for (const name of readdirSync(from)) copy(join(from, name), join(to, name), [...entered, from]);
    } else if (stats.isFile() && !pointsToOuterRepository(from, root)) {
      copyFileSync(from, to, constants.COPYFILE_FICLONE);
      // A template may be read-only to protect it, but the test must be able to change the copy.
      chmodSync(to, stats.mode | 0o200);
      utimesSync(to, stats.atime, stats.mtime);
    }
  };
  copy(root, workspace, []);
}
