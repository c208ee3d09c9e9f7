// Writes the declarations, and keeps those that an entry point leads to.
import { execSync } from "node:child_process";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

const [ALL, KEPT] = ["dist/all-types", "dist/types"];
execSync(`tsc --noEmit false --declaration --emitDeclarationOnly --outDir ${ALL}`, { stdio: "inherit" });

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const files = new Set(Object.values(exports).flatMap(({ types }) => types?.replace(`./${KEPT}/`, "") ?? []));
for (const file of files) {
  cpSync(join(ALL, file), join(KEPT, file));
  for (const [, path] of readFileSync(join(ALL, file), "utf8").matchAll(/"(\.\.?\/[^"]+)\.js"/g))
    files.add(join(file, "..", `${path}.d.ts`));
}
rmSync(ALL, { recursive: true });
