import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { cli, project } from "../harness.mjs";

/** Runs the command in a project with the Windows build of Node. It cannot write to a Unix pipe, so it is given files. */
export async function onWindows({ root }, args, env) {
  const output = project();
  const files = ["stdout", "stderr"].map((name) => openSync(output.path(name), "w"));
  const options = { cwd: root, env: { ...process.env, ...env }, stdio: ["ignore", ...files] };
  const [code] = await once(
    spawn("wine", ["node", "--require", `Z:${import.meta.dirname}/no-keep-alive.cjs`, `Z:${cli}`, ...args], options),
    "exit",
  );
  for (const file of files) closeSync(file);
  return { code, stdout: output.read("stdout"), stderr: output.read("stderr") };
}
