import { isObject, type Json, type JsonObject, objectAt, textAt } from "../core/json.js";
import { canonicalJson, compareTexts } from "../protocol/canonical-json.js";
import { type Contract, keyOfItem } from "../protocol/contract.js";
import type { ListName } from "../protocol/messages.js";
import { subschemasOf } from "../protocol/schema-walk.js";

/** The keys that a reader looks for come first. All other keys follow in alphabetical order. */
const LEADING = ["name", "uri", "uriTemplate", "title", "description", "type"];
/** The order in these lists means nothing, and a server that keeps them in a hash set may change it on each start. */
const SETS = ["required", "enum", "type"];

/** The canonical form in which a contract is stored. `clean` removes what differs from run to run. */
export function normalForm(contract: Contract, clean = (value: Json) => value): Contract {
  const { serverInfo, revisions, capabilities, instructions, needs } = contract;
  const list = (name: ListName) => {
    const items = contract[name].map((item) => normalItem(clean(item) as JsonObject));
    const keyOf = (item: JsonObject) => keyOfItem(name, item) ?? "";
    return items.sort((a, b) => compareTexts(keyOf(a), keyOf(b)) || compareTexts(JSON.stringify(a), JSON.stringify(b)));
  };
  return {
    // The version is left out: it changes with each release, and is no promise to a client.
    serverInfo: clean({ name: textAt(serverInfo, "name") }) as JsonObject,
    revisions: [...new Set(revisions)].sort(),
    capabilities: inOrder(clean(capabilities)) as JsonObject,
    needs: needs?.length ? [...new Set(needs)].sort() : undefined,
    instructions: instructions && (prose(clean(instructions)) as string),
    tools: list("tools"),
    resources: list("resources"),
    templates: list("templates"),
    prompts: list("prompts"),
  };
}

/** Drops a resource's size and date, which describe its current content and not the contract. */
function normalItem({ size, ...given }: JsonObject): JsonObject {
  const item = inOrder(given) as JsonObject;
  delete objectAt(item, "annotations").lastModified;
  for (const { schema } of [item.inputSchema, item.outputSchema].flatMap(subschemasOf)) {
    for (const keyword of SETS) {
      const set = schema[keyword];
      if (Array.isArray(set)) schema[keyword] = set.sort(compareValues);
    }
  }
  return item;
}

function compareValues(a: Json, b: Json): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return (
    Number(typeof b === "number") - Number(typeof a === "number") || compareTexts(canonicalJson(a), canonicalJson(b))
  );
}

/** A server may read a text from a file, whose line endings depend on the machine that checked it out. */
const prose = (value: Json) => (typeof value === "string" ? value.replaceAll("\r\n", "\n") : value);

const rankOf = (key: string) => (LEADING.includes(key) ? LEADING.indexOf(key) : LEADING.length);
const compareKeys = (a: string, b: string) => rankOf(a) - rankOf(b) || compareTexts(a, b);

/** A copy with its keys in order. */
function inOrder(value: Json): Json {
  if (Array.isArray(value)) return value.map(inOrder);
  if (!isObject(value)) return value;
  const parts: [string, Json][] = [];
  for (const key of Object.keys(value).sort(compareKeys)) {
    const part = value[key];
    if (part !== undefined) parts.push([key, inOrder(key === "description" ? prose(part) : part)]);
  }
  return Object.fromEntries(parts);
}
