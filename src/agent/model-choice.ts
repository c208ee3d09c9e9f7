import { isDeepStrictEqual } from "node:util";
import { type AgentSettings, asEntry, type ModelEntry } from "../config/agent-settings.js";
import { hasVariables } from "../config/variable-syntax.js";
import type { Variables } from "../config/variables.js";
import type { Problem } from "../core/errors.js";
import { show } from "../core/text.js";
import { type Model, parseModel } from "./models.js";

/** The keys of a model's entry that only the built-in driver can apply. */
const BUILTIN_ONLY = ["baseUrl", "apiKeyEnv", "api", "options", "structuredOutput"];

/** The models and the judge that the settings name. `chosen` is from MODELS_TO_TEST, and takes the place of `models`. */
export function chooseModels(agent: AgentSettings, chosen: AgentSettings["models"], variables: Variables) {
  const filledIn = (written: string | ModelEntry): Model => {
    const { model, name = model, baseUrl, options, ...rest } = asEntry(written);
    return {
      ...rest,
      ...variables.texts({ model, name, ...(baseUrl && { baseUrl }) }),
      ...(options && { options: variables.value(options) }),
    } as Model;
  };
  const listed = (agent.models ?? []).map(filledIn);
  // MODELS_TO_TEST and `judge` can pick an entry of `models` by its name.
  const pick = (written: string | ModelEntry) => {
    const model = filledIn(written);
    return (typeof written === "string" && listed.find(({ name }) => name === model.name)) || model;
  };
  const all = chosen?.map(pick) ?? listed;
  const named = all.filter((model, index) => !all.slice(0, index).some((each) => isDeepStrictEqual(each, model)));
  const [first] = named;
  const firstAsJudge =
    first && agent.driver === "claude-agent-sdk"
      ? { ...first, model: `anthropic:${parseModel(first.model).id}` }
      : first;
  return { named, judge: agent.judge === undefined ? firstAsJudge : pick(agent.judge) };
}

export function entryProblem({ model, name, api }: Model): Problem | undefined {
  const { vendor, id } = parseModel(model);
  const fix = "Only `vars` and the environment can fill in a model's name.";
  if (hasVariables(model) || id.trim() === "") return { message: `${show(model)} names no model`, fix };
  if (hasVariables(name) || name.trim() === "") return { message: `${show(name)} cannot be a model's name`, fix };
  return api && vendor !== "openai"
    ? { message: `\`api\` is only for OpenAI's APIs, and not for ${model}` }
    : undefined;
}

export function driverProblem(model: Model, driver: AgentSettings["driver"]): Problem | undefined {
  if (driver === "claude-agent-sdk" && parseModel(model.model, "anthropic").vendor !== "anthropic")
    return { message: `claude-agent-sdk cannot drive ${model.model}` };
  const key = driver !== "builtin" && BUILTIN_ONLY.find((each) => each in model);
  if (!key) return undefined;
  return { message: `only the built-in driver takes a model's \`${key}\``, fix: "Configure other drivers with `env`." };
}

export function nameProblem(model: Model, all: Model[]): Problem | undefined {
  if (all.find(({ name }) => name === model.name) === model) return undefined;
  return { message: `two models are called ${show(model.name)}`, fix: "Give each model a different `name`." };
}
