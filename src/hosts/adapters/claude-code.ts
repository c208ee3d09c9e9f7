import { join } from "node:path";
import { anthropicApi } from "../apis/anthropic.js";
import { DUMMY_KEY, type HostAdapter, PROMPT, SERVER_NAME } from "./adapter.js";

export const claudeCode: HostAdapter = {
  id: "claude-code",
  program: "claude",
  package: "@anthropic-ai/claude-code",
  api: anthropicApi,
  prefix: `mcp__${SERVER_NAME}__`,
  launch: ({ home, modelUrl, server }) => ({
    args: [
      "--print",
      PROMPT,
      "--setting-sources",
      "user",
      "--strict-mcp-config",
      "--mcp-config",
      join(home, "mcp.json"),
      "--allowedTools",
      `mcp__${SERVER_NAME}`,
    ],
    env: {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: DUMMY_KEY,
      CLAUDE_CONFIG_DIR: join(home, ".claude"),
      CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // Not every model or gateway has tool search. Without it, descriptions are cut sooner, so that is the case to judge.
      ENABLE_TOOL_SEARCH: "false",
    },
    files: {
      "mcp.json": {
        mcpServers: { [SERVER_NAME]: "url" in server ? { type: server.transport, url: server.url } : server },
      },
    },
  }),
};
