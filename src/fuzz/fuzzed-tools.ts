import { InvalidInput } from "../core/errors.js";
import { at, isObject, type Json, type JsonObject, textAt } from "../core/json.js";
import { nearest } from "../core/nearest-name.js";
import { isReadOnly, needsTask } from "../protocol/contract.js";
import { inputTermsOf, possibleWrite, whyWriting } from "../protocol/read-only.js";
import { acceptedBy } from "../protocol/schema-document.js";
import { wordsIn } from "../protocol/split-words.js";
import { type ArgumentAllowlist, slotsWithUnsafeDefault, staysWithin } from "./input/allowlist.js";
import { requiredSlots, type Slot, slotOf } from "./input/argument-slot.js";
import { type ArgumentFlaw, withFlaw } from "./input/flaws.js";

/** What a tool is likely to do. This only orders the calls: its read-only hint and the user decide whether it runs at all. */
export type Effect = "creates" | "acts" | "adds" | "changes" | "reads" | "removes";

/** A tool that arguments can be made for. */
export interface FuzzedTool {
  name: string;
  /** The words of its name, and of the first sentence of its description. */
  topic: string[];
  /** The tool has `readOnlyHint`. It may still count as a tool that writes. */
  markedReadOnly: boolean;
  readOnly: boolean;
  /** The user has not allowed it to write, so it gets only arguments that are known to read. */
  restricted: boolean;
  effect: Effect;
  /** What the verb in its name says that it does. */
  verb?: Effect;
  annotations?: Json;
  /** It writes, and has `idempotentHint`. */
  idempotent: boolean;
  /** It runs only as a task. */
  task: boolean;
  inputSchema?: Json;
  root: Slot;
}

/** Which tools the user allows. With neither, those marked read-only. */
export interface AllowedTools {
  tools?: string[];
  allTools?: boolean;
}

const VERBS: [Effect, RegExp][] = [
  ["removes", /^(delete|remove|clear|drop|reset|destroy|purge|close|stop|cancel|forget|move|rename|archive)$/],
  ["creates", /^(create|new|write|save|store|insert|init|make|register|put|start|remember|upload)$/],
  ["adds", /^(add|append)$/],
  ["changes", /^(update|set|edit|patch|toggle)$/],
  ["reads", /^(get|list|read|search|find|query|show|describe|fetch|view|recall|retrieve|lookup|count|open)$/],
];

/** Of the tools that remove, those after which the thing should be gone. */
export const deletes = ({ name, effect }: FuzzedTool) =>
  effect === "removes" && wordsIn(name).some((word) => /^(delete|remove|destroy|purge|drop|forget)$/.test(word));

/** The words of a tool's name that say what it is about. */
export const nounsOf = ({ name }: FuzzedTool) =>
  wordsIn(name).filter((word) => !VERBS.some(([, verbs]) => verbs.test(word)) && !/^(by|id|a|the|one)$/.test(word));

/** The names of the tools that may run. */
export function chooseTools(tools: Map<string, JsonObject>, { tools: named, allTools }: AllowedTools): string[] {
  const unknown = (named ?? []).filter((name) => !tools.has(name));
  if (unknown.length > 0)
    throw new InvalidInput(
      ...unknown.map((name) => ({ message: `--tools: unknown tool "${name}"`, fix: nearest(name, tools.keys()) })),
    );
  return [...tools].flatMap(([name, tool]) => ((named?.includes(name) ?? (allTools || !whyWriting(tool))) ? name : []));
}

/** Throws if the tool's schema cannot be read. */
export function targetOf(name: string, tool: JsonObject, restricted: boolean): FuzzedTool {
  const root = slotOf(inputTermsOf(tool), "", `${name} ${textAt(tool, "description") ?? ""}`);
  const [verb] = wordsIn(name).flatMap((word) => VERBS.filter(([, verbs]) => verbs.test(word)));
  const readOnly = !whyWriting(tool);
  // A tool with no known verb that needs an id runs late, after the tools that may return one.
  const needsId = requiredSlots(root).some(({ key }) => wordsIn(key).at(-1) === "id");
  const effect = readOnly ? "reads" : (verb?.[0] ?? (needsId ? "changes" : "acts"));
  return {
    name,
    topic: [name, textAt(tool, "description")?.split(/\.\s|\n/)[0] ?? ""].flatMap((text) => wordsIn(text)),
    markedReadOnly: isReadOnly(tool),
    readOnly,
    restricted,
    effect,
    verb: verb?.[0],
    annotations: tool.annotations,
    idempotent: !readOnly && at(tool, "annotations", "idempotentHint") === true,
    task: needsTask(tool),
    inputSchema: tool.inputSchema,
    root,
  };
}

/** Whether the arguments are valid, the flaw (if any) makes them invalid, and what would be sent is safe. */
export function maySend(
  { root, readOnly, restricted }: FuzzedTool,
  args: Json | undefined,
  flaw: ArgumentFlaw | undefined,
  allowlist: ArgumentAllowlist,
): args is JsonObject {
  if (!isObject(args) || !acceptedBy(root.terms, args)) return false;
  const sent = withFlaw(args, flaw);
  if (restricted && possibleWrite(root.terms, "", sent)) return false;
  if (slotsWithUnsafeDefault(root, readOnly, allowlist).some(({ key }) => !sent[key])) return false;
  // A flaw must not bypass the allowlist: a server may read a missing or null process id as 0.
  return (
    staysWithin(root, args, allowlist) &&
    (!flaw || (!acceptedBy(root.terms, sent) && staysWithin(root, sent, allowlist)))
  );
}
