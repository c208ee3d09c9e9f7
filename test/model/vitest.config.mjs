import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/model/*.test.mjs"],
    globalSetup: "test/scratch.mjs",
    testTimeout: 900_000,
  },
});
