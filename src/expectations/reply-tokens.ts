import type { TokenCount } from "../core/token-counter.js";
import { countTokens } from "../environment/tokenizer.js";
import { formsOf } from "../protocol/model-texts.js";
import type { Observation } from "./observation.js";

/** Some hosts give a model a reply's texts, and others its structured data, so the largest form counts. */
export function tokensOf({ text, data, result }: Observation): TokenCount {
  const forms = formsOf(result);
  const distinct = new Set([text || (JSON.stringify(data) ?? ""), forms.text, forms.structured]);
  return [...distinct].map(countTokens).reduce((most, each) => (each.tokens > most.tokens ? each : most));
}
