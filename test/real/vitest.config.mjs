import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/real/*.test.mjs"],
    globalSetup: "test/scratch.mjs",
    fileParallelism: false,
    maxConcurrency: 2,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
