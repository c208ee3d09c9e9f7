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
    env: {
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
    },
    files: {
      // It reads the settings of each folder up to the root of a repository, whatever its variables say.
      "project/.git/HEAD": "ref: refs/heads/main\n",
      "project/.git/objects/.keep": "",
      "project/.git/refs/.keep": "",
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
