// The parts of a server's messages that hosts put into a model's context.

import { at, type Json, listAt, textAt } from "../core/json.js";
import { type Contract, nameOfItem } from "./contract.js";
import { textsOf } from "./messages.js";

/** The two forms in which a result can reach a model. A form that the result lacks is empty. */
export interface ResultForms {
  /** The texts, also those of embedded resources, joined by newlines. */
  text: string;
  /** `structuredContent`, as JSON. */
  structured: string;
}

export function formsOf(result: Json | undefined): ResultForms {
  const embedded = listAt(result, "content")
    .map((block) => textAt(block, "resource", "text"))
    .filter((text) => text !== undefined);
  return {
    text: [...textsOf(result), ...embedded].join("\n"),
    structured: JSON.stringify(at(result, "structuredContent")) ?? "",
  };
}

/** The instructions, and each tool's name, description and input schema. */
export function definitionTexts({ tools, instructions }: Pick<Contract, "tools" | "instructions">) {
  const texts = tools.map((tool) => {
    const { name, description, inputSchema } = tool;
    return { name: nameOfItem(tool), text: JSON.stringify({ name, description, inputSchema }) };
  });
  return instructions ? [{ name: "(instructions)", text: instructions }, ...texts] : texts;
}
