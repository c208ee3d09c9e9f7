import type { EnvVars } from "../../config/variables.js";
import type { JsonObject } from "../../core/json.js";
import type { Conversation } from "../conversation.js";
import type { Model } from "../models.js";
import type { Options } from "../options.js";

/** The prompt, model and settings of one conversation. */
export interface DriverInput {
  model: Model;
  prompt: string;
  system?: string;
  output?: JsonObject;
  options: Options;
  env: EnvVars;
}

/** Runs a conversation until the model answers, or sets `conversation.stopped`. Throws `NoVerdict` on an outage. */
export type Driver = (driverInput: DriverInput, conversation: Conversation) => Promise<void>;

/** Asks for the output schema in the prompt, which any model can be given, and which holds the whole schema. */
export function outputInstruction(output: JsonObject | undefined): string | undefined {
  return output && `Give your final answer as JSON of this schema, and nothing else:\n${JSON.stringify(output)}`;
}

export const joined = (...parts: (string | undefined)[]) => parts.filter(Boolean).join("\n\n");

export const outOfSteps = ({ maxSteps }: Options) =>
  `the model had not answered after ${maxSteps} steps (agent.maxSteps)`;
