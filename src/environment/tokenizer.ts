import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { DefinitionCost } from "../core/token-costs.js";
import { type TokenCount, TokenCounter } from "../core/token-counter.js";
import type { Contract } from "../protocol/contract.js";
import { definitionTexts } from "../protocol/model-texts.js";

let counter: TokenCounter | undefined;

/** The size of a text in tokens of o200k_base. The first call reads the vocabulary that the build wrote, in a few milliseconds. */
export function countTokens(text: string): TokenCount {
  counter ??= new TokenCounter(readFileSync(join(packageFolder(), "dist/o200k_base.bin")));
  return counter.count(text);
}

/** The build puts this code into files at several depths. */
const packageFolder = () => dirname(createRequire(import.meta.url).resolve("wiretrial/package.json"));

export function countDefinitions(contract: Pick<Contract, "tools" | "instructions">): DefinitionCost[] {
  return definitionTexts(contract).map(({ name, text }) => ({ name, tokens: countTokens(text).tokens }));
}
