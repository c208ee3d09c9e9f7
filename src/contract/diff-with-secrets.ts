import type { Json, JsonObject } from "../core/json.js";
import { listAt } from "../core/json.js";
import type { Redactor } from "../core/redactor.js";
import { REDACTED } from "../core/redactor.js";
import { show } from "../core/text.js";
import type { Contract } from "../protocol/contract.js";
import { subschemasOf } from "../protocol/schema-walk.js";
import type { Change } from "./change.js";
import { sortBySeverity } from "./diff.js";
import { fillPlaceholders } from "./match-redacted.js";
import { normalForm } from "./normal-form.js";
import { withoutSecretsInProse } from "./redact-contract.js";

/**
 * Runs `diff` on two contracts, so that the result does not depend on which secrets were known when each was taken. The
 * exception is a redacted value that a schema asserts, which cannot be compared without its secret.
 */
export async function diffWithSecrets(
  before: Contract,
  after: Contract,
  redactor: Redactor,
  diff: (before: Contract, after: Contract) => Promise<Change[]>,
): Promise<Change[]> {
  const [old, now] = [before, after].map((contract) => normalForm(contract) as unknown as Json) as [Json, Json];
  const hasPlaceholder = JSON.stringify([old, now]).includes(REDACTED);
  const filled = (hasPlaceholder ? fillPlaceholders(old, now, redactor) : [old, now]).map((each) =>
    normalForm(withoutSecretsInProse(each as unknown as Contract, redactor)),
  ) as [Contract, Contract];
  const unknown = hasPlaceholder
    ? [...unknownValues(before, after, redactor), ...unknownValues(after, before, redactor)]
    : [];
  return sortBySeverity([...(await diff(...filled)), ...unknown]);
}

/**
 * One `unproved` change for each tool with a redacted `enum`, `const` or `pattern` that no known secret matches to the other
 * contract.
 */
function unknownValues(contract: Contract, other: Contract, redactor: Redactor): Change[] {
  return contract.tools.flatMap((tool): Change[] => {
    const redacted = assertedTexts(tool).filter((text) => text.includes(REDACTED));
    const counterpart = redacted.length > 0 && other.tools.find(({ name }) => name === tool.name);
    const theirs = counterpart ? assertedTexts(counterpart) : [];
    const unknown = counterpart && redacted.find((text) => !theirs.some((each) => redactor.standsFor(text, each)));
    if (!unknown) return [];
    const message = `its schema has the value ${show(unknown)}, which cannot be compared unless that secret is set`;
    return [{ verdict: "unproved", subject: `${tool.name}`, message }];
  });
}

function assertedTexts({ inputSchema, outputSchema }: JsonObject): string[] {
  return [inputSchema, outputSchema]
    .flatMap((root) => subschemasOf(root))
    .flatMap(({ schema }) => [schema.const, schema.pattern, ...listAt(schema.enum)])
    .filter((value) => typeof value === "string");
}
