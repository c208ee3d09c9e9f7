import { join } from "node:path";
import { NoVerdict } from "../../core/errors.js";
import { listAt, parseJson } from "../../core/json.js";
import { clip } from "../../core/text.js";
import { seenTool } from "../apis/model-api.js";
import { responsesApi } from "../apis/responses.js";
import type { ScriptedModel } from "../scripted-model.js";
import { DUMMY_KEY, type HostAdapter, PROMPT, SERVER_NAME } from "./adapter.js";

const prefix = `mcp__${SERVER_NAME}__`;
/** Codex cuts what a script prints, so the list of tools is read in pieces of this many characters. */
const PIECE = 8000;

/** JSON's strings, booleans and lists of strings are valid TOML. */
const table = (name: string, values: object) =>
  [name && `[${name}]`, ...Object.entries(values).map(([key, value]) => `${key} = ${JSON.stringify(value)}`), ""].join(
    "\n",
  );

/** With its default model, Codex offers no MCP tool directly. The model finds and calls them in JavaScript, through `exec`. */
export const codex: HostAdapter = {
  id: "codex",
  program: "codex",
  package: "@openai/codex",
  api: responsesApi,
  prefix,
  launch: ({ home, modelUrl, server }) => ({
    args: ["exec", "--skip-git-repo-check", PROMPT],
    env: { CODEX_HOME: join(home, ".codex"), SCRIPTED_KEY: DUMMY_KEY },
    files: {
      ".codex/config.toml": [
        table("", {
          model_provider: "scripted",
          cli_auth_credentials_store: "file",
          mcp_oauth_credentials_store: "file",
        }),
        table("model_providers.scripted", {
          name: "scripted",
          base_url: `${modelUrl}/v1`,
          env_key: "SCRIPTED_KEY",
          wire_api: "responses",
        }),
        table(`mcp_servers.${SERVER_NAME}`, {
          ...("url" in server ? { url: server.url } : server),
          required: true,
          default_tools_approval_mode: "approve",
        }),
      ].join("\n"),
    },
  }),
  async revealTools(model) {
    if (!model.tools.some(({ name }) => name === "exec"))
      throw new NoVerdict("this version of codex has no `exec` tool, through which wiretrial reads the tools", {
        fix: "npm install --save-dev @openai/codex@latest",
      });
    let json = "";
    for (let piece = await readPiece(model, 0); piece !== ""; piece = await readPiece(model, json.length))
      json += piece;
    return listAt(parseJson(json)).map((tool) => seenTool(tool, "schema"));
  },
  // The script passes on all that it gets, as a model that knows nothing of the result would.
  callTool: (model, name, args) =>
    model.call(
      "exec",
      `// @exec: {"yield_time_ms": 3600000}
      const result = await tools[${JSON.stringify(name)}](${JSON.stringify(args)});
      const isImage = (block) => block.type === "image";
      text({ ...result, content: result.content?.filter((block) => !isImage(block)) });
      for (const block of result.content?.filter(isImage) ?? []) image(block);`,
    ),
};

async function readPiece(model: ScriptedModel, from: number): Promise<string> {
  const tools = `JSON.stringify(ALL_TOOLS.filter(({ name }) => name.startsWith("${prefix}")))`;
  const { text } = await model.call("exec", `text(JSON.stringify([${tools}.slice(${from}, ${from + PIECE})]))`);
  const [piece] = listAt(parseJson(text.slice(text.lastIndexOf("\n") + 1)));
  if (typeof piece !== "string") throw new NoVerdict("codex did not list its tools", { evidence: clip(text, 1000) });
  return piece;
}
