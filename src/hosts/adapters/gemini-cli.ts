import { geminiApi } from "../apis/gemini.js";
import { DUMMY_KEY, type HostAdapter, PROMPT, SERVER_NAME } from "./adapter.js";

export const geminiCli: HostAdapter = {
  id: "gemini-cli",
  program: "gemini",
  package: "@google/gemini-cli",
  api: geminiApi,
  prefix: `mcp_${SERVER_NAME}_`,
  launch: ({ home, modelUrl, server }) => ({
    // Without a model's name, it would first ask one model to choose another.
    args: ["--model", "gemini-2.5-pro", "--prompt", PROMPT],
    env: {
      GEMINI_API_KEY: DUMMY_KEY,
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_CLI_HOME: home,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_FORCE_FILE_STORAGE: "true",
    },
    files: {
      // It loads the nearest one in the folders above, which must not be the user's.
      ".env": "",
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        // A suite may make one call many times.
        model: { disableLoopDetection: true },
        mcpServers: {
          [SERVER_NAME]: { ...("url" in server ? { type: server.transport, url: server.url } : server), trust: true },
        },
      },
    },
  }),
};
