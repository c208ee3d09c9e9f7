import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cache } from "../test/real/parts.mjs";

const COMMIT = "e316378";

/** Returns the `wiretrial` command of the released commit. The first call builds that commit in the cache folder. */
export function releasedCommand() {
  const folder = join(cache, `release-${COMMIT}`);
  // The stamp is written last, so an interrupted build starts again.
  const stamp = join(folder, ".installed");
  if (!existsSync(stamp)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    const run = (program, ...args) => execFileSync(program, args, { cwd: folder, stdio: "pipe" });
    run("git", "-C", join(import.meta.dirname, ".."), "archive", "--output", join(folder, "source.tar"), COMMIT);
    run("tar", "-xf", "source.tar");
    run("npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--prefer-offline");
    run(process.execPath, "scripts/build.mjs");
    writeFileSync(stamp, "");
  }
  return [process.execPath, join(folder, "dist/cli.cjs")];
}
