import type { ResultLimit } from "./profile.js";

/** Where each host cuts a tool's result, with its default settings. */
export const RESULT_LIMITS: Record<string, ResultLimit> = {
  "claude-code": {
    // The default of MAX_MCP_OUTPUT_TOKENS.
    tokens: 25_000,
    perTool: { metaKey: "anthropic/maxResultSizeChars", most: 500_000 },
  },
  codex: { characters: 40_000, reads: ["structured", "text"] },
  "gemini-cli": { characters: 40_000, reads: ["text"] },
  opencode: { lines: 2000 },
};
