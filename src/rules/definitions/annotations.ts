import { at } from "../../core/json.js";
import { isReadOnly } from "../../protocol/contract.js";
import { specPage } from "../../protocol/revisions.js";
import type { DefinitionRule } from "../rule.js";
import { inTools } from "./in-schemas.js";

export const annotations: DefinitionRule = {
  id: "annotations",
  severity: "warning",
  summary:
    "A tool is marked both read-only and destructive. A host that trusts the read-only hint runs the tool without asking the user.",
  fix: "Keep the hint that is true. Some SDKs add `destructiveHint: true` unless you set it to false.",
  source: specPage("2026-07-28", "schema#toolannotations"),
  inspect: (contract) =>
    inTools(
      contract,
      (tool) =>
        isReadOnly(tool) &&
        at(tool, "annotations", "destructiveHint") === true && {
          message: "the tool is marked both read-only and destructive",
        },
    ),
};
