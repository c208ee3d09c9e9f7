import type { ResultLimit } from "./profile.js";

/** Where each host cuts a tool's result, with its default settings. `npm run test:hosts` holds these to the real programs. */
export const RESULT_LIMITS: Record<string, ResultLimit> = {
  "claude-code": {
    characters: 50_000,
    // The documented default of MAX_MCP_OUTPUT_TOKENS. The real API counts these, so a scripted model cannot show it.
    tokens: 25_000,
    reads: ["structured", "text"],
    perTool: { metaKey: "anthropic/maxResultSizeChars", most: 500_000 },
  },
  codex: { bytes: 40_000, reads: ["structured", "text"] },
  "gemini-cli": { characters: 40_000, reads: ["text"] },
  opencode: { bytes: 51_200, lines: 2000 },
};
