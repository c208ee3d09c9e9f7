import { type Json, type JsonObject, listAt, type Path, typeOf } from "../core/json.js";
import { parseData, withExactNumbers } from "../core/json-data.js";
import { asText, shortList, show } from "../core/text.js";
import { schemasAt } from "../protocol/unknown-arguments.js";

/** What a schema allows for one argument, as far as that decides how to read typed text. */
export interface ArgumentType {
  /** Empty if the schema does not say. */
  types: string[];
  /** The values that it names, in `enum` or `const`. */
  choices: Json[];
  schemas: JsonObject[];
}

export function typeAt(schema: Json | undefined, path: Path): ArgumentType {
  const schemas = schemasAt(schema, path);
  const choices = schemas.flatMap((each) => (each.const === undefined ? listAt(each.enum) : [each.const]));
  const named = schemas.flatMap(({ type }) => [type ?? []].flat().map(String));
  return { types: [...new Set(named.length > 0 ? named : choices.map(typeOf))], choices, schemas };
}

/** Such as `integer`, `string[]` or `"new" | "old"`. */
export function describeType(schema: Json | undefined, path: Path): string {
  const { types, choices } = typeAt(schema, path);
  if (choices.length > 0)
    return shortList(
      choices.map((each) => show(each, 40)),
      8,
    ).replaceAll(", ", " | ");
  const ofItems = () => (path.length < 4 ? describeType(schema, [...path, 0]).replace(/.* .*/, "($&)") : "any");
  return types.map((type) => (type === "array" ? `${ofItems()}[]` : type)).join(" | ") || "any";
}

/** Parses JSON that a person typed. Returns `undefined` if it is broken, or has a number that JavaScript would change. */
export function parseTyped(text: string): Json | undefined {
  const value = parseData(text);
  if (value === undefined) return undefined;
  const written = JSON.stringify(value);
  return written === JSON.stringify(withExactNumbers(value, text)) && !hasInfinity(value) ? value : undefined;
}

const hasInfinity = (value: Json | undefined): boolean =>
  typeof value === "object" && value !== null
    ? Object.values(value).some(hasInfinity)
    : typeof value === "number" && !Number.isFinite(value);

/** Reads text as the value that the schema wants at a path. Returns `undefined` if it can be no such value. */
export function readAs(text: string, schema: Json | undefined, path: Path): Json | undefined {
  const { types, choices } = typeAt(schema, path);
  const choice = choices.find((each) => asText(each) === text);
  if (choice !== undefined) return choice;
  if (types.includes("string")) return text;
  const value = parseTyped(text);
  if (types.length === 0) return value === undefined ? text : value;
  if (value !== undefined && (types.includes(typeOf(value)) || (types.includes("integer") && Number.isInteger(value))))
    return value;
  // One item stands for a list of one, but a list that is broken JSON does not.
  const item =
    types.includes("array") && !text.startsWith("[") && typeof path.at(-1) !== "number"
      ? readAs(text, schema, [...path, 0])
      : undefined;
  return item === undefined ? undefined : [item];
}
