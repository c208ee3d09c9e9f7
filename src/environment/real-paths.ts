import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { NoVerdict } from "../core/errors.js";

const MAX_LINKS = 40;

/** Even a root may not exist, such as a missing drive on Windows, so walks up the tree must stop there. */
const isRoot = (path: string) => dirname(path) === path;

export function nearestExisting(path: string): string {
  return existsSync(path) || isRoot(path) ? path : nearestExisting(dirname(path));
}

export function isInside(folder: string, path: string): boolean {
  const relativePath = relative(folder, path);
  return relativePath !== ".." && !relativePath.startsWith(`..${sep}`) && !isAbsolute(relativePath);
}

/** Where a path leads once its links are followed, even if its last parts do not exist yet. */
export function realLocation(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  if (isRoot(path)) return path;
  const place = join(realLocation(dirname(path), links), basename(path));
  const dangles =
    existsSync(dirname(place)) &&
    lstatSync(dirname(place)).isDirectory() &&
    lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
  if (dangles && links === MAX_LINKS) throw new NoVerdict(`the link ${path} leads to itself`);
  return dangles ? realLocation(resolve(dirname(place), readlinkSync(place)), links + 1) : place;
}

/** The folder itself comes first. */
export const foldersAbove = (folder: string): string[] =>
  isRoot(folder) ? [folder] : [folder, ...foldersAbove(dirname(folder))];
