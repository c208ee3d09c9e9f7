import { createRequire } from "node:module";
import type * as Playwright from "@playwright/test";
import { withOAuth } from "./auth/browser/fixture.js";
import type { OAuth } from "./auth/browser/types.js";

export type { AuthorizeOptions, OAuth } from "./auth/browser/types.js";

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

/** Playwright's `test`, with the fixture `oauth`. */
export const test = playwright.test.extend<{ oauth: OAuth }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern.
  oauth: ({}, use) => withOAuth(use),
});
