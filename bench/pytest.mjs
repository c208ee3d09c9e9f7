import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { cache } from "../test/real/parts.mjs";

const here = (path) => join(import.meta.dirname, path);

/** 200 tests on one server of the Python SDK: through the `mcp` fixture of this checkout's wheel, and on the SDK's own client. */
export function inPytest(folder) {
  execFileSync(here("../test/python/install.sh"), { stdio: "inherit" });
  cpSync(here("pytest"), join(folder, "pytest"), { recursive: true });
  // Each side loads only the plugin that it needs.
  const run = (plugin, file) => [
    join(cache, "pytest/bin/pytest"),
    "--disable-plugin-autoload",
    ...["-p", plugin, `pytest/${file}`],
  ];
  const ours = run("wiretrial", "test_fixture.py");
  return {
    ours,
    // The memory is that of our Node process.
    measured: ["env", `NODE_OPTIONS=--require=${JSON.stringify(here("peak.cjs"))}`, ...ours],
    floor: run("anyio", "test_official.py"),
  };
}
