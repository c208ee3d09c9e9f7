import type { Rule } from "./rule.js";

export const CONTRACT_RULES = {
  breaking: {
    id: "contract-breaking",
    severity: "error",
    summary:
      "A change can break existing clients. This covers four cases. Something that the server offered was removed, even an optional argument. An input that was valid is now invalid. An output can now have a value that it could not have before. A tool is no longer read-only, or has become destructive. If an example value shows the change, the finding includes it as the witness.",
    fix: "Undo the change, or release it as a breaking change and run `wiretrial contract save`.",
  },
  behavioral: {
    id: "contract-behavioral",
    severity: "warning",
    summary:
      "A description, a default, an annotation or the server's instructions changed. This can change what a model does.",
    fix: "If the change is intended, run `wiretrial contract save`.",
  },
  additive: {
    id: "contract-additive",
    severity: "note",
    summary: "The server offers something new, accepts more inputs, or guarantees more about an output.",
    fix: "Run `wiretrial contract save`, so that the contract protects the addition too.",
  },
} satisfies Record<string, Rule>;
