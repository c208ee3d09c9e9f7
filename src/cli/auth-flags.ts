import type { SharedFlags } from "./invocation.js";

export const DEFAULT_LOGIN_TIMEOUT = "5m";

export interface LoginFlags extends Pick<SharedFlags, "url" | "from" | "config" | "header" | "timeout"> {
  scope?: string[];
  clientId?: string;
  clientSecret?: string;
  callbackPort?: number;
  /** False under --no-browser. */
  browser?: boolean;
}
