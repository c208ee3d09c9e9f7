import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { InvalidInput } from "../core/errors.js";
import { describeFileError } from "./file-error.js";
import { nearestExisting } from "./real-paths.js";

/** Keeps the folder out of git, and marks it as ours: we delete old things in it. */
const GITIGNORE = "# Made by wiretrial. Everything here can be deleted.\n*\n";

export function isOurs(folder: string): boolean {
  const marker = join(folder, ".gitignore");
  return existsSync(marker) && readFileSync(marker, "utf8") === GITIGNORE;
}

/** Makes the folder that runs write to, and returns its real path. */
export function prepareOutFolder(folder: string): string {
  try {
    // Checked first, since a recursive mkdir on a read-only disk says only that the folder does not exist.
    accessSync(nearestExisting(folder), constants.W_OK);
    mkdirSync(folder, { recursive: true });
    const marker = join(folder, ".gitignore");
    // Two runs may get here at once. So the marker is never truncated, and an empty marker counts as ours.
    const entries = readdirSync(folder);
    if (entries.every((name) => name === ".gitignore" && readFileSync(marker).length === 0)) {
      const file = openSync(marker, constants.O_WRONLY | constants.O_CREAT);
      writeFileSync(file, GITIGNORE);
      closeSync(file);
    }
    if (isOurs(folder)) return realpathSync(folder);
  } catch (error) {
    const fix = "Give --out a folder that can be written to.";
    throw new InvalidInput({ message: `cannot write to ${folder}: ${describeFileError(error)}`, fix });
  }
  const fix = "Give --out a new or empty folder: wiretrial deletes old files there, and hides it from git.";
  throw new InvalidInput({ message: `${folder} contains files that wiretrial did not create`, fix });
}
