import { clip, count, grouped } from "./text.js";

/** The tokens of one tool's definition, or of the server's instructions. */
export interface DefinitionCost {
  name: string;
  tokens: number;
}

/** How the tokens of a server's definitions differ between two contracts. */
export interface TokenChange {
  before: number;
  after: number;
  /** The definitions that changed most, each with its gain in tokens. A loss is negative. */
  largest: DefinitionCost[];
}

const LISTED = 5;

export const totalOf = (costs: DefinitionCost[]) => costs.reduce((sum, { tokens }) => sum + tokens, 0);

/** The few that are furthest from zero, the furthest first. */
export function largestOf(costs: DefinitionCost[]): DefinitionCost[] {
  return costs
    .filter(({ tokens }) => tokens !== 0)
    .sort((a, b) => Math.abs(b.tokens) - Math.abs(a.tokens))
    .slice(0, LISTED);
}

export function tokenChangeOf(before: DefinitionCost[], after: DefinitionCost[]): TokenChange {
  const gains = new Map<string, number>();
  for (const { name, tokens } of after) gains.set(name, (gains.get(name) ?? 0) + tokens);
  for (const { name, tokens } of before) gains.set(name, (gains.get(name) ?? 0) - tokens);
  const largest = largestOf([...gains].map(([name, tokens]) => ({ name, tokens })));
  return { before: totalOf(before), after: totalOf(after), largest };
}

/** Such as `search 120, refund 85`. */
export function describeCosts(costs: DefinitionCost[], format = grouped): string {
  return costs.map(({ name, tokens }) => `${clip(name, 80)} ${format(tokens)}`).join(", ");
}

/** A sentence, or nothing if no definition changed in size. */
export function describeTokenChange({ before, after, largest }: TokenChange): string | undefined {
  if (largest.length === 0) return undefined;
  const signed = (tokens: number) => `${tokens < 0 ? "-" : "+"}${grouped(Math.abs(tokens))}`;
  const total = `from ${grouped(before)} to ${count(after, "token")} (${signed(after - before)})`;
  return `The definitions go ${total}: ${describeCosts(largest, signed)}.`;
}
