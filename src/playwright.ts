import { createRequire } from "node:module";
import type * as Playwright from "@playwright/test";
import { withOAuth } from "./auth/browser/fixture.js";
import type { OAuth } from "./auth/browser/types.js";
import type { McpFixture, Views } from "./code/view-types.js";
import type { Config } from "./suite/input-types.js";

export type { AuthorizeOptions, OAuth } from "./auth/browser/types.js";
export type { McpFixture, Views } from "./code/view-types.js";

export interface McpOptions {
  /** Settings on top of `wiretrial.yaml`, for the fixtures `mcp` and `views`. */
  mcpConfig: Config;
}

/** Not `await import`: in a CommonJS project Playwright requires this module, which a top-level `await` forbids. */
function loadPlaywright(): typeof Playwright {
  const require = createRequire(import.meta.url);
  try {
    require.resolve("@playwright/test");
  } catch {
    throw new Error("wiretrial/playwright needs Playwright: npm install --save-dev @playwright/test");
  }
  return require("@playwright/test");
}

const playwright = loadPlaywright();

export const expect: typeof Playwright.expect = playwright.expect;

const loadViewFixtures = () => import("./code/view-fixtures.js");

/** Playwright's `test`, with the fixtures `oauth`, `mcp` and `views`. */
export const test = playwright.test.extend<McpOptions & { oauth: OAuth; mcp: McpFixture; views: Views }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern.
  oauth: ({}, use) => withOAuth(use),
  mcpConfig: [{}, { option: true }],
  mcp: async ({ mcpConfig }, use, info) => (await loadViewFixtures()).withMcp(mcpConfig, info, use),
  // Views get a browser of their own, since Playwright's may reach any network.
  views: async ({ mcp, playwright: { chromium }, browserName, launchOptions, headless, channel }, use, info) => {
    const { executablePath, slowMo } = launchOptions;
    const program = browserName === "chromium" ? { executablePath, channel } : {};
    await (await loadViewFixtures()).withViews(mcp, { chromium, ...program, headless, slowMo }, info, use);
  },
});
