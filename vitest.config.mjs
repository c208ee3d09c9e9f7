import { defineConfig } from "vitest/config";

const shared = {
  // The built package is left to Node, as an installed one is.
  server: { deps: { external: [/(?<!node_modules.*)\/dist\//] } },
  // Nothing here speaks TLS to others, and reading a bundle of certificates can double the time that Node takes to start.
  env: { NODE_EXTRA_CA_CERTS: "" },
  // The command runs in the tests' own process, so each worker loads it and warms it up only once.
  isolate: false,
  maxConcurrency: 3,
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

const project = (name, include, more) => ({
  define: { WIRETRIAL_VERSION: '"0.0.0-test"' },
  test: { ...shared, name, include, exclude: ["test/{real,model,fixtures}/**"], ...more },
});

export default defineConfig({
  test: {
    globalSetup: "test/scratch.mjs",
    maxWorkers: 3,
    projects: [
      project("quick", ["test/*/*.test.mjs"]),
      project("e2e", ["test/!(load)/*.e2e.mjs"]),
      // A load needs some CPU time in each second of its run, so these files run last, and alone.
      project("load", ["test/load/*.e2e.mjs"], { maxWorkers: 1, sequence: { groupOrder: 1 } }),
    ],
  },
});
