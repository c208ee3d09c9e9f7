import { defineConfig } from "vitest/config";
import real from "../../real/vitest.config.mjs";

export default defineConfig({ test: { ...real.test, include: ["test/hosts/real/*.test.mjs"] } });
