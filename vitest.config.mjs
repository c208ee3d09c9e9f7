import { defineConfig } from "vitest/config";

export default defineConfig({
  define: { WIRETRIAL_VERSION: '"0.0.0-test"' },
  test: {
    include: ["test/*.test.mjs"],
    // The built package is left to Node, as an installed one is.
    server: { deps: { external: [/(?<!node_modules.*)\/dist\//] } },
    // Nothing here speaks TLS to others, and reading a bundle of certificates can double the time that Node takes to start.
    env: { NODE_EXTRA_CA_CERTS: "" },
    globalSetup: "test/scratch.mjs",
    // Most tests wait for a process of the built package, so several run at once.
    maxWorkers: 3,
    maxConcurrency: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
