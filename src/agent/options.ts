import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type AgentSettings, agentSchema, asEntry, type ModelEntry } from "../config/agent-settings.js";
import { earlyVariables, type Project } from "../config/project.js";
import type { Settings } from "../config/settings.js";
import { wordsOf } from "../config/split-command.js";
import { inputErrorsOf } from "../config/validate.js";
import { hasVariables, namesIn } from "../config/variable-syntax.js";
import { InvalidInput, type Problem } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { show } from "../core/text.js";
import { type Model, parseModel } from "./models.js";

const DEFAULTS = { runs: 2, threshold: 0.7, perModel: false, maxSteps: 20, ignore: [] };

/** The keys of a model's entry that only the built-in driver can apply. */
const BUILTIN_ONLY = ["baseUrl", "apiKeyEnv", "api", "options", "structuredOutput"];

const asNumber = (text: string) => (/^-?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : text);

/** The environment variables that override the settings in files. */
const OVERRIDES = {
  MODELS_TO_TEST: ["models", (text: string) => text.split(",").flatMap((model) => model.trim() || [])],
  RUNS_PER_TEST: ["runs", asNumber],
  SUCCESS_THRESHOLD: ["threshold", asNumber],
} as const;

/** The settings of one agent test, with defaults and overrides applied. */
export interface Options extends Required<Omit<AgentSettings, "models" | "judge" | "system" | "temperature">> {
  /** Empty if none is named, and none is recorded. */
  models: Model[];
  judge?: Model;
  system?: string;
  temperature?: number;
  /** MODELS_TO_TEST replaced the models that the files name. */
  overridden: boolean;
  /** Nothing names a model, so `models` are those in the recording. */
  fromRecording: boolean;
  /** The folder that a relative program path of the driver is resolved against. */
  folder: string;
}

/** `recorded` are the names of the models to use if nothing else names one. */
export function optionsOf(settings: Settings, project: Project, recorded: string[]): Options {
  const { agent, layers } = settings;
  const layerOf = (key: keyof AgentSettings) => layers.findLast(({ values }) => values.agent?.[key] !== undefined);
  const problems: Problem[] = [];
  const refuse = (key: keyof AgentSettings, { message, fix }: Problem) =>
    problems.push(layerOf(key)?.place.problem({ at: ["agent", key], message, fix }) ?? { message, fix });
  const { models: chosen, ...overrides } = overridesOf(project, problems);
  const { driver = "builtin", tools = [] } = agent;
  const viaSdk = driver === "claude-agent-sdk";

  const variables = earlyVariables(project, settings.vars);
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
  const firstAsJudge = first && viaSdk ? { ...first, model: `anthropic:${parseModel(first.model).id}` } : first;
  const judge = agent.judge === undefined ? firstAsJudge : pick(agent.judge);

  for (const model of named) {
    const problem = entryProblem(model) ?? driverProblem(model, driver) ?? nameProblem(model, named);
    if (problem) refuse("models", problem);
  }
  const judgeProblem = judge && agent.judge !== undefined && entryProblem(judge);
  if (judgeProblem) refuse("judge", judgeProblem);
  if (tools.length > 0 && !viaSdk)
    refuse("tools", { message: "only the driver claude-agent-sdk has tools of its own to allow" });
  if (agent.temperature !== undefined && driver !== "builtin")
    refuse("temperature", { message: "only the built-in driver takes a temperature" });
  if (problems.length > 0) throw new InvalidInput(...problems);

  // A command that does not use `${model}` picks its own model, so its runs are labelled with the command's name.
  const own = typeof driver === "object" && !namesIn(driver.command, settings.vars).includes("model");
  const labels = own ? [`command ${basename(wordsOf(driver.command)[0] ?? "")}`] : recorded;
  return {
    ...DEFAULTS,
    ...agent,
    ...overrides,
    models: first && !own ? named : labels.map((name) => ({ name, model: name })),
    overridden: chosen !== undefined && listed.length > 0,
    fromRecording: !first && !own,
    driver,
    tools,
    judge,
    folder: layerOf("driver")?.folder ?? project.root,
  };
}

function entryProblem({ model, name, api }: Model): Problem | undefined {
  const { vendor, id } = parseModel(model);
  const fix = "Only `vars` and the environment can fill in a model's name.";
  if (hasVariables(model) || id.trim() === "") return { message: `${show(model)} names no model`, fix };
  if (hasVariables(name) || name.trim() === "") return { message: `${show(name)} cannot be a model's name`, fix };
  return api && vendor !== "openai"
    ? { message: `\`api\` is only for OpenAI's APIs, and not for ${model}` }
    : undefined;
}

function driverProblem(model: Model, driver: Options["driver"]): Problem | undefined {
  if (driver === "claude-agent-sdk" && parseModel(model.model, "anthropic").vendor !== "anthropic")
    return { message: `claude-agent-sdk cannot drive ${model.model}` };
  const key = driver !== "builtin" && BUILTIN_ONLY.find((each) => each in model);
  if (!key) return undefined;
  return { message: `only the built-in driver takes a model's \`${key}\``, fix: "Configure other drivers with `env`." };
}

function nameProblem(model: Model, all: Model[]): Problem | undefined {
  if (all.find(({ name }) => name === model.name) === model) return undefined;
  return { message: `two models are called ${show(model.name)}`, fix: "Give each its own `name`." };
}

function overridesOf({ env }: Project, problems: Problem[]): AgentSettings {
  const overrides: Record<string, Json> = {};
  for (const [name, [key, parse]] of Object.entries(OVERRIDES)) {
    const text = env[name]?.trim();
    if (!text) continue;
    const value = parse(text);
    const errors = inputErrorsOf(agentSchema, { [key]: value });
    problems.push(...errors.map(({ message }) => ({ message: `${name}: ${message}` })));
    if (errors.length === 0) overrides[key] = value;
  }
  return overrides;
}
