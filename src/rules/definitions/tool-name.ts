import { groupBy } from "../../core/group-by.js";
import { type Contract, nameOfItem } from "../../protocol/contract.js";
import { specPage } from "../../protocol/revisions.js";
import type { DefinitionRule } from "../rule.js";
import { inTools } from "./in-schemas.js";

const outside = (contract: Contract, pattern = "") =>
  inTools(
    contract,
    ({ name }) =>
      typeof name === "string" && !new RegExp(pattern).test(name) && { message: `the name does not match ${pattern}` },
  );

/** Of the names that become equal, the host keeps one. */
function colliding({ tools }: Contract, replaces: string) {
  const renamed = (name: string) => name.replace(new RegExp(replaces, "g"), "_");
  return groupBy([...new Set(tools.map(nameOfItem))], renamed).flatMap(([first, ...others]) =>
    others.map((subject) => ({ subject, message: `the host gives this tool and "${first}" the same name` })),
  );
}

export const toolName: DefinitionRule = {
  id: "tool-name",
  severity: "warning",
  summary: "A tool's name is too long, or has characters that the specification or a host does not allow.",
  fix: "Use at most 64 characters in a name, and only letters, digits, `_` and `-`.",
  source: specPage("2026-07-28", "server/tools#tool-names"),
  inspect: (contract) => outside(contract, "^[a-zA-Z0-9_.-]{1,128}$"),
  breaks: (contract, { pattern, replaces }) => [
    ...outside(contract, pattern),
    ...(replaces ? colliding(contract, replaces) : []),
  ],
};
