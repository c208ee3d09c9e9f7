import { specPage } from "../../protocol/revisions.js";
import type { DefinitionRule } from "../rule.js";
import { inTools } from "./in-schemas.js";

export const missingDescription: DefinitionRule = {
  id: "missing-description",
  severity: "note",
  summary: "A tool has no description.",
  fix: "Say what the tool does and when to use it. A model chooses tools by their descriptions.",
  source: specPage("2026-07-28", "server/tools#tool"),
  inspect: (contract) =>
    inTools(
      contract,
      ({ description }) => `${description ?? ""}`.trim() === "" && { message: "the tool has no description" },
    ),
};
