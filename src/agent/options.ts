import { basename } from "node:path";
import { type AgentSettings, agentSchema } from "../config/agent-settings.js";
import { earlyVariables, type Project } from "../config/project.js";
import type { Settings } from "../config/settings.js";
import { wordsOf } from "../config/split-command.js";
import { inputErrorsOf } from "../config/validate.js";
import { namesIn } from "../config/variable-syntax.js";
import { InvalidInput, type Problem } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { chooseModels, driverProblem, entryProblem, nameProblem } from "./model-choice.js";
import type { Model } from "./models.js";

const DEFAULTS = { runs: 2, threshold: 0.7, perModel: false, maxSteps: 20, ignore: [] };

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
  const { named, judge } = chooseModels(agent, chosen, earlyVariables(project, settings.vars));
  for (const model of named) {
    const problem = entryProblem(model) ?? driverProblem(model, driver) ?? nameProblem(model, named);
    if (problem) refuse("models", problem);
  }
  const judgeProblem = judge && agent.judge !== undefined && entryProblem(judge);
  if (judgeProblem) refuse("judge", judgeProblem);
  if (tools.length > 0 && driver !== "claude-agent-sdk")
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
    models: named.length > 0 && !own ? named : labels.map((name) => ({ name, model: name })),
    overridden: chosen !== undefined && agent.models !== undefined,
    fromRecording: named.length === 0 && !own,
    driver,
    tools,
    judge,
    folder: layerOf("driver")?.folder ?? project.root,
  };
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
