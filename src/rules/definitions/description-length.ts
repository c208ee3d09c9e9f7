import { count } from "../../core/text.js";
import { nameOfItem } from "../../protocol/contract.js";
import type { DefinitionRule } from "../rule.js";

export const descriptionLength: DefinitionRule = {
  id: "description-length",
  severity: "warning",
  summary:
    "A tool's description or the server's instructions are longer than a host allows, so the host truncates the text.",
  fix: "Put what matters first, and move the rest to a resource or to the tool's result.",
  breaks({ tools, instructions }, { most = Number.POSITIVE_INFINITY, text }) {
    const texts =
      text === "instructions"
        ? [["instructions", instructions]]
        : tools.map((tool) => [nameOfItem(tool), tool.description]);
    const message = `the text is cut at ${count(most, "character")}`;
    return texts.flatMap(([subject, each]) =>
      typeof each === "string" && each.length > most
        ? { subject: `${subject}`, message, evidence: `it has ${count(each.length, "character")}` }
        : [],
    );
  },
};
