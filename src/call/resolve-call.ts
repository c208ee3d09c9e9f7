import type { Variables } from "../config/variables.js";
import type { Connection } from "../connection/connection.js";
import type { CallOptions } from "../connection/requester.js";
import { InvalidInput } from "../core/errors.js";
import { type Json, mapScalars, objectAt } from "../core/json.js";
import { nearest } from "../core/nearest-name.js";
import type { FinishedCall } from "../init/call-step.js";
import { needsTask } from "../protocol/contract.js";
import { schemaOfPrompt } from "../protocol/unknown-arguments.js";
import { argumentsFor, misspeltArguments, type TypedArgument } from "./typed-arguments.js";

/** What the command line asks to call. */
export interface WantedCall extends Pick<FinishedCall, "kind" | "name" | "unlisted"> {
  typed: TypedArgument[];
}

export type ResolvedCall = Omit<FinishedCall, "answered" | "observation">;

/** Looks a call up in the server's lists, and gives its arguments their types. A misspelt name is invalid input. */
export async function resolveCall(
  { kind, name, typed, unlisted }: WantedCall,
  connection: Connection,
  options: CallOptions,
  variables: Variables,
): Promise<ResolvedCall> {
  // A variable that has no value stays as it is, since text such as `${x}` may be meant for the tool.
  const filled = (value: Json) =>
    mapScalars(value, (scalar) => (typeof scalar === "string" ? variables.lenient.text(scalar) : scalar));
  // A server need not list every resource that it has.
  if (kind === "resource") return { kind, name: `${filled(name)}`, unlisted };
  const list = `${kind}s` as const;
  const listed = connection.handshake.capabilities[list]
    ? await connection.listed(list, options)
    : new Map<string, never>();
  const definition = listed.get(name);
  if (!definition && !unlisted)
    throw new InvalidInput({
      message: `the server lists no ${kind} "${name}"`,
      fix: `${nearest(name, listed.keys())} To send it on purpose, add --unlisted.`.trim(),
    });
  const schema = definition && (kind === "tool" ? definition.inputSchema : schemaOfPrompt(definition));
  const words = typed.map((each): TypedArgument => {
    if ("value" in each) return { ...each, value: filled(each.value) };
    // MCP carries the arguments of a prompt as text.
    return kind === "prompt"
      ? { name: each.name, value: filled(each.text) }
      : { ...each, text: `${filled(each.text)}` };
  });
  const args = argumentsFor(words, schema);
  const problems = unlisted ? [] : misspeltArguments(args, schema, `the ${kind} ${name}`);
  if (problems.length > 0) throw new InvalidInput(...problems);
  return { kind, name, arguments: args, unlisted, task: needsTask(objectAt(definition)) };
}
