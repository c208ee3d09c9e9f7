import * as z from "zod";
import type { Json, JsonObject } from "../core/json.js";
import { command, jsonObject, refineWith, url, volatilePart, word } from "./schema-parts.js";

const MAX_RUNS = 1000;

/** The extra variables that a driver's command can use. */
export const DRIVER_VARIABLES: JsonObject = { prompt: "", mcpConfig: "", model: "" };

/** The message leaves the value out, since it may be the key itself. */
const variableName = word.superRefine(
  refineWith((text) =>
    /^[A-Z_][A-Z\d_]*$/.test(text) ? undefined : "expected the name of an environment variable, such as GROQ_API_KEY",
  ),
);

const modelEntry = z.strictObject({
  model: word.describe(
    "The model, as `openai:NAME`, `anthropic:NAME` or `google:NAME`. A name without a prefix means `openai:NAME`.",
  ),
  name: word.optional().describe("The model's name in reports and recordings. Default: the value of `model`."),
  baseUrl: url
    .optional()
    .describe(
      "The URL of the model's API. No API key is sent to this URL unless `apiKeyEnv` names one. Default: the provider's URL.",
    ),
  apiKeyEnv: variableName
    .optional()
    .describe(
      "The name of the environment variable that holds the API key. Default: the provider's usual variable, unless `baseUrl` is set.",
    ),
  api: z
    .enum(["responses", "chat"])
    .optional()
    .describe(
      "The API that an `openai:` model uses. Default: `responses` for OpenAI itself, and `chat` for other endpoints.",
    ),
  options: jsonObject
    .optional()
    .describe("Fields to merge into the body of each request. Use the names from the provider's API."),
  structuredOutput: z
    .boolean()
    .optional()
    .describe(
      "Set it to `false` for an endpoint that rejects structured output. JSON is then requested only in the prompt. Default: `true`.",
    ),
});

export type ModelEntry = z.input<typeof modelEntry>;

const model = z.union([word, modelEntry], "a model's name, or a map with `model`");

/** A name alone is short for an entry with only `model`. */
export const asEntry = (model: string | ModelEntry): ModelEntry => (typeof model === "string" ? { model } : model);

export const agentSchema = z
  .strictObject({
    models: z
      .array(model)
      .min(1)
      .describe("The models to ask. `--live` needs this key. Default: a replay uses the models in the recording."),
    runs: z
      .int()
      .min(1)
      .max(MAX_RUNS)
      .describe(
        "How many times each model runs the test. Each run has a fresh workspace, server and backends. Default: 2.",
      ),
    threshold: z.number().min(0).max(1).describe("The fraction of all runs that must pass. Default: 0.7."),
    perModel: z.boolean().describe("Whether each model must reach the threshold by itself. Default: `false`."),
    maxSteps: z
      .int()
      .min(1)
      .describe("The maximum number of turns. A model that has not answered by then fails that run. Default: 20."),
    system: word.describe("The system prompt. The server's `instructions` are added after it."),
    temperature: z
      .number()
      .min(0)
      .max(2)
      .describe("The sampling temperature, for the built-in driver. Default: the provider's default."),
    ignore: z
      .array(volatilePart)
      .describe(
        "The parts of tool results that a replay does not compare, such as times and ids. Each is a JSONPath or a regular expression.",
      ),
    judge: model.describe(
      "The model that grades `expect.judge`. Write it like an item of `models`. Default: the first of `models`.",
    ),
    driver: z
      .union(
        [
          z.enum(["builtin", "claude-agent-sdk"]),
          z.strictObject({
            command: command.describe(
              "The command that runs your own agent. It can use `${prompt}`, `${mcpConfig}` and `${model}`. Its stdout is the answer.",
            ),
          }),
        ],
        "builtin, claude-agent-sdk or { command }",
      )
      .describe(
        "The agent that runs the conversation: wiretrial's own tool loop, the Claude Agent SDK, or your own command. Default: `builtin`.",
      ),
    tools: z
      .array(word)
      .describe("The driver's own tools that the model may use, in addition to the server's tools. Default: none."),
  })
  .partial();

export type AgentSettings = z.input<typeof agentSchema>;

/** The agent settings whose variables must have values. A `baseUrl` is not among them, since a replay does not use it. */
export function agentTemplates({ models = [], judge, system }: AgentSettings): Json {
  const entries = [...models, ...(judge ? [judge] : [])].map(asEntry);
  return { models: entries.map(({ model, name, options }) => ({ model, name, options })), system };
}
