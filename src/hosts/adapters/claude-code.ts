import { join } from "node:path";
import { anthropicApi } from "../apis/anthropic.js";
import { DUMMY_KEY, type HostAdapter, PROMPT, SERVER_NAME } from "./adapter.js";

const prefix = `mcp__${SERVER_NAME}__`;

export const claudeCode: HostAdapter = {
  id: "claude-code",
  program: "claude",
  package: "@anthropic-ai/claude-code",
  api: anthropicApi,
  prefix,
  launch: ({ home, modelUrl, server }) => ({
    args: [
      "--print",
      PROMPT,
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
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
    files: {
      "mcp.json": {
        mcpServers: { [SERVER_NAME]: "url" in server ? { type: server.transport, url: server.url } : server },
      },
    },
  }),
  /** The model is told only the names, each on a line of its own, until it selects them. */
  async revealTools(model) {
    const names = JSON.stringify(model.request.messages).match(new RegExp(`(?<=\\\\n)${prefix}[\\w-]+`, "g")) ?? [];
    if (names.length > 0)
      await model.call("ToolSearch", { query: `select:${names.join(",")}`, max_results: names.length });
    return model.tools;
  },
};
