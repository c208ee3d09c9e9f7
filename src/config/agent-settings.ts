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
  model: word.describe("The model, as `openai:NAME`, `anthropic:NAME` or `google:NAME`. A bare name is `openai:`."),
  name: word.optional().describe("What reports and recordings call it. By default, `model`."),
  baseUrl: url.optional().describe("Its endpoint, which gets no key unless `apiKeyEnv` names one."),
  apiKeyEnv: variableName.optional().describe("The environment variable that holds its key."),
  api: z
    .enum(["responses", "chat"])
    .optional()
    .describe("For `openai:`. By default, Responses for OpenAI itself, and Chat Completions for other endpoints."),
  options: jsonObject.optional().describe("Fields to add to each request, as the provider's API names them."),
  structuredOutput: z.boolean().optional().describe("With false, JSON is asked for only in the prompt."),
});

export type ModelEntry = z.input<typeof modelEntry>;

const model = z.union([word, modelEntry], "a model's name, or a map with `model`");

/** A name alone is short for an entry with only `model`. */
export const asEntry = (model: string | ModelEntry): ModelEntry => (typeof model === "string" ? { model } : model);

export const agentSchema = z
  .strictObject({
    models: z.array(model).min(1).describe("The models to ask. Without them, a replay uses those in the recording."),
    runs: z.int().min(1).max(MAX_RUNS).describe("How often each model takes the test. 2 by default."),
    threshold: z.number().min(0).max(1).describe("The share of runs that must pass. 0.7 by default."),
    perModel: z.boolean().describe("Each model must reach the threshold, not only all together."),
    maxSteps: z.int().min(1).describe("How many turns a model may take to answer. 20 by default."),
    system: word.describe("The system prompt."),
    temperature: z.number().min(0).max(2).describe("The temperature. By default, the provider's."),
    ignore: z.array(volatilePart).describe("The parts of results that a replay passes over: JSONPaths or patterns."),
    judge: model.describe("The model that grades `expect.judge`. By default, the first of `models`."),
    driver: z
      .union(
        [
          z.enum(["builtin", "claude-agent-sdk"]),
          z.strictObject({
            command: command.describe("Runs an agent of your own. It can use ${prompt}, ${mcpConfig} and ${model}."),
          }),
        ],
        "builtin, claude-agent-sdk or { command }",
      )
      .describe("What holds the conversation."),
    tools: z.array(word).describe("The driver's own tools that it may use. None by default."),
  })
  .partial();

export type AgentSettings = z.input<typeof agentSchema>;

/** The agent settings whose variables must have values. A `baseUrl` is not among them, since a replay does not use it. */
export function agentTemplates({ models = [], judge, system }: AgentSettings): Json {
  const entries = [...models, ...(judge ? [judge] : [])].map(asEntry);
  return { models: entries.map(({ model, name, options }) => ({ model, name, options })), system };
}
