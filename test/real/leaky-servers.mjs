import { join } from "node:path";
import { cache } from "./parts.mjs";

const fixture = (name) => join(import.meta.dirname, "../fixtures/leaky", name);

const COMMANDS = {
  Node: [process.execPath, fixture("on-sdk.mjs")],
  Python: [join(cache, "fastmcp/bin/python"), fixture("on_sdk.py")],
  Go: [join(cache, "go-sdk/leaky")],
};

export const LANGUAGES = Object.keys(COMMANDS);

/** A suite for a server on an official SDK. It keeps 20 kB for each `request`, 500 kB for each `session`, or `nothing`. */
export const leakySuite = (language, keeps) => ({
  server: { command: [...COMMANDS[language], "${port}", keeps], url: "http://127.0.0.1:${port}/mcp" },
  tests: [{ name: "doubles", tool: "double", arguments: { n: 21 }, expect: { text: "42" } }],
});

/** What `load` must say of each. */
export const MESSAGES = {
  request: /for each request; it follows requests/,
  session: /for each closed session; it follows closed sessions/,
};
