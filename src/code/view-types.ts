import type { FrameLocator } from "@playwright/test";
import type { HostRequest } from "../views/host-request.js";
import type { Connection, Mcp } from "./types.js";

/** The server of one Playwright test, with its workspace and backends. */
export type McpFixture = Omit<Connection, "close" | typeof Symbol.asyncDispose>;

export interface Views {
  /** Calls a tool, and shows the result in the tool's view. Resolves when that has started and settled. */
  open(
    tool: string,
    args?: object,
    options?: Omit<NonNullable<Parameters<Mcp["callTool"]>[2]>, "signal" | "cancelAfter" | "poll">,
  ): Promise<FrameLocator>;
  /** What the test's views have asked of their host, such as `ui/message` and `ui/open-link`. */
  readonly requests: readonly HostRequest[];
}
