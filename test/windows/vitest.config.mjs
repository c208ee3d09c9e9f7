import { defineConfig } from "vitest/config";
import usual from "../../vitest.config.mjs";

/** The files of the other suites that run on Windows too. */
const SHARED = ["test/report/reporters.test.mjs"];

const [quick] = usual.test.projects;

// `.windows.mjs` files run in the Windows build of Node. `.wine.mjs` files run on Linux, and compare the two systems.
const include = process.platform === "win32" ? ["test/windows/*.windows.mjs", ...SHARED] : ["test/windows/*.wine.mjs"];

export default defineConfig({
  define: quick.define,
  test: {
    ...quick.test,
    name: undefined,
    include,
    globalSetup: usual.test.globalSetup,
    maxWorkers: 2,
    maxConcurrency: 2,
  },
});
