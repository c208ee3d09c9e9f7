import { chatCompletionsApi } from "../apis/chat-completions.js";
import { DUMMY_KEY, type HostAdapter, PROMPT, SERVER_NAME } from "./adapter.js";

export const opencode: HostAdapter = {
  id: "opencode",
  program: "opencode",
  package: "opencode-ai",
  api: chatCompletionsApi,
  prefix: `${SERVER_NAME}_`,
  launch: ({ modelUrl, server }) => ({
    args: ["run", "--model", "scripted/model", PROMPT],
    env: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" },
    files: {
      ".config/opencode/opencode.json": {
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${modelUrl}/v1`, apiKey: DUMMY_KEY },
            models: { model: { modalities: { input: ["text", "image"], output: ["text"] } } },
          },
        },
        // A suite may make one call many times.
        permission: { doom_loop: "allow" },
        mcp: {
          [SERVER_NAME]:
            "url" in server
              ? { type: "remote", url: server.url }
              : { type: "local", command: [server.command, ...server.args] },
        },
      },
    },
  }),
};
