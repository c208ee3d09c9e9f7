import type { DefinitionRule } from "../rule.js";

export const toolCount: DefinitionRule = {
  id: "tool-count",
  severity: "warning",
  summary: "The server has more tools than a host sends to the model in one request.",
  fix: "Merge tools, or let users choose which groups of tools to enable.",
  breaks: ({ tools }, { most = Number.POSITIVE_INFINITY }) =>
    tools.length > most
      ? [{ subject: "tools/list", message: `there are ${tools.length} tools, more than ${most}` }]
      : [],
};
