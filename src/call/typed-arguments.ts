import { InvalidInput, type Problem } from "../core/errors.js";
import { at, formatPath, isObject, type Json, type JsonObject, objectAt, parseJson } from "../core/json.js";
import { nearest } from "../core/nearest-name.js";
import { clip, messageOf, show } from "../core/text.js";
import { schemasAt, unknownArguments } from "../protocol/unknown-arguments.js";
import { describeType, parseTyped, readAs, typeAt } from "./argument-types.js";

/** One word of the command line: `name=text`, whose type the schema decides, or `name:=JSON`. */
export type TypedArgument = { name: string } & ({ text: string } | { value: Json });

const MAX_PATH = 50;

/** Reads the words without a schema, so that their mistakes show before a server starts. */
export function parseArguments(words: string[]): TypedArgument[] {
  return words.map((word) => {
    const [, name, colon, text = ""] = /^([^=]*?)(:?)=(.*)$/s.exec(word) ?? [];
    if (!name)
      throw new InvalidInput({
        message: `the argument ${show(word)} has no name`,
        fix: "Write name=value, or name:=JSON.",
      });
    if (!colon) return { name, text };
    const value = parseTyped(text);
    if (value === undefined) throw new InvalidInput(jsonProblem(name, text));
    return { name, value };
  });
}

function jsonProblem(name: string, text: string): Problem {
  try {
    JSON.parse(text);
  } catch (error) {
    // The parser quotes a few characters, which may be a part of a secret.
    const why = messageOf(error).replace(/, (\.{3})?".*/s, "");
    return {
      message: `the argument ${name} is broken JSON: ${why}`,
      fix: `Put the whole word in single quotes, as in '${name}:={"key":"text"}'.`,
    };
  }
  return {
    message: `the argument ${name} has a number that is too large to keep exactly, or nests too deep`,
    fix: "If the server takes the number as text, put it in double quotes.",
  };
}

/** Builds a call's arguments. `a.b=1` sets a key inside an object, and a name that is given twice adds to its list. */
export function argumentsFor(typed: TypedArgument[], schema: Json | undefined): JsonObject {
  const args: JsonObject = {};
  for (const argument of typed) {
    const { name } = argument;
    const isOwnName = schemasAt(schema, []).some((each) => at(each, "properties", name) !== undefined);
    const path = isOwnName ? [name] : name.split(".", MAX_PATH);
    const value = "value" in argument ? argument.value : readAs(argument.text, schema, path);
    if (value === undefined && "text" in argument) throw new InvalidInput(typeProblem(argument, schema, path));
    put(args, path, value ?? null, name);
  }
  return args;
}

function typeProblem(
  { name, text }: { name: string; text: string },
  schema: Json | undefined,
  path: string[],
): Problem {
  const { types } = typeAt(schema, path);
  const isMeantAsJson = /^[[{]/.test(text) && (types.includes("object") || types.includes("array"));
  if ((isMeantAsJson || parseJson(text) !== undefined) && parseTyped(text) === undefined)
    return jsonProblem(name, text);
  return {
    message: `the argument ${name} takes ${describeType(schema, path)}, but got ${show(clip(text, 60))}`,
    fix: `To send another type on purpose, write it as JSON: '${name}:="text"'.`,
  };
}

function put(holder: JsonObject, [key = "", ...rest]: string[], value: Json, name: string): void {
  const earlier = at(holder, key);
  // Defined, not assigned, so that `__proto__` is a key like any other.
  const set = (part: Json) => Object.defineProperty(holder, key, { value: part, enumerable: true, writable: true });
  if (earlier === undefined) set(rest.length > 0 ? {} : value);
  else if (rest.length === 0 && Array.isArray(earlier) && Array.isArray(value)) set([...earlier, ...value]);
  else if (rest.length === 0 || !isObject(earlier)) throw new InvalidInput(`the argument ${name} is given twice`);
  if (rest.length > 0) put(objectAt(holder, key), rest, value, name);
}

/** A problem for each key, at any depth, that the schema does not name. `what` is the tool or the prompt. */
export function misspeltArguments(args: JsonObject, schema: Json | undefined, what: string): Problem[] {
  return unknownArguments(schema, args).map(({ path, known }) => ({
    message: `${what} has no argument "${formatPath(path)}"`,
    fix: `${nearest(`${path.at(-1)}`, new Set(known))} To send it on purpose, add --unlisted.`.trim(),
  }));
}
