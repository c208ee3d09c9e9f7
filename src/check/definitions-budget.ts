import { TestSkipped } from "../core/errors.js";
import { count, grouped } from "../core/text.js";
import { describeCosts, largestOf, totalOf } from "../core/token-costs.js";
import { countDefinitions } from "../environment/tokenizer.js";
import type { FindingDetails } from "../rules/rule.js";
import type { Inventory } from "./inventory.js";

/** Judges the setting `budget.definitions`. */
export function definitionsOverBudget({ contract }: Inventory, budget: number): FindingDetails[] {
  const costs = countDefinitions(contract);
  const total = totalOf(costs);
  if (total <= budget && contract.incomplete?.includes("tools")) throw new TestSkipped("not every tool was listed");
  if (total <= budget) return [];
  return [
    {
      subject: "tools/list",
      message: `the definitions have ${count(total, "token")}, over the budget of ${grouped(budget)}`,
      evidence: `the largest: ${describeCosts(largestOf(costs))}`,
      fix: "Shorten descriptions and schemas, merge tools, or raise `budget.definitions`.",
    },
  ];
}
