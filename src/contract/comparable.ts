import type { Json } from "../core/json.js";
import type { Redactor } from "../core/redactor.js";
import type { Contract } from "../protocol/contract.js";
import { normalForm } from "./normal-form.js";
import { fillPlaceholders } from "./placeholders.js";
import { withoutSecretsInProse } from "./secrets.js";

/** Two contracts as they are compared: the same whichever secrets were known when each was taken, and are now. */
export function comparable(before: Contract, after: Contract, redactor: Redactor): [Contract, Contract] {
  const [old, now] = [before, after].map((contract) => normalForm(contract) as unknown as Json) as [Json, Json];
  return fillPlaceholders(old, now, redactor).map((filled) =>
    normalForm(withoutSecretsInProse(filled as unknown as Contract, redactor)),
  ) as [Contract, Contract];
}
