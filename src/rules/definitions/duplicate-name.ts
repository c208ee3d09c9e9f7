import { groupBy } from "../../core/group-by.js";
import { nameOfItem } from "../../protocol/contract.js";
import { specPage } from "../../protocol/revisions.js";
import type { DefinitionRule } from "../rule.js";

export const duplicateName: DefinitionRule = {
  id: "duplicate-name",
  severity: "error",
  summary:
    "Two tools or two prompts have the same name, so a client can reach only one of them. It is a warning if the two definitions are equal.",
  fix: "Give each a unique name. Clients keep only one of them, and some model APIs reject the whole list.",
  source: specPage("2026-07-28", "server/tools#tool-names"),
  inspect: (contract) =>
    (["tools", "prompts"] as const).flatMap((list) =>
      groupBy(contract[list], nameOfItem)
        .filter(({ length }) => length > 1)
        .map((alike) => ({
          subject: nameOfItem(alike[0]),
          message: `${alike.length} ${list} have this name`,
          severity: new Set(alike.map((item) => JSON.stringify(item))).size > 1 ? "error" : "warning",
        })),
    ),
};
