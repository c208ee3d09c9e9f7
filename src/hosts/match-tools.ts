import { type JsonObject, textAt } from "../core/json.js";
import { commonPrefixLength } from "../core/text.js";
import type { SeenTool } from "./apis/model-api.js";

/** A host that shortens a name keeps at least this much of its start. */
const KEPT_START = 12;

/** A name without the characters that hosts replace. */
export const plainName = (name: string) => name.replace(/[^a-z\d]/gi, "_");

/** Finds the server's tools among those that the model gets. Hosts replace characters in a name, cut it, or add a hash to it. */
export function matchTools(tools: JsonObject[], seen: SeenTool[], prefix: string): Map<JsonObject, SeenTool> {
  const nameOf = (tool: JsonObject) => textAt(tool, "name") ?? "";
  const ownName = ({ name }: SeenTool) => name.slice(prefix.length);
  const sharedStart = (tool: JsonObject, other: SeenTool) =>
    commonPrefixLength(plainName(nameOf(tool)), plainName(ownName(other)));
  const isDescribedAlike = (tool: JsonObject, other: SeenTool) =>
    other.description.includes((textAt(tool, "description") ?? "").trim().slice(0, 200));
  const isSameName = (tool: JsonObject, other: SeenTool) => plainName(nameOf(tool)) === plainName(ownName(other));
  const beginsAlike = (tool: JsonObject, other: SeenTool) =>
    sharedStart(tool, other) >= Math.min(KEPT_START, nameOf(tool).length);
  // From the surest to the loosest. Two names may become one, and the description then says which tool the model got.
  const tests: ((tool: JsonObject, other: SeenTool) => boolean)[] = [
    (tool, other) => nameOf(tool) === ownName(other) && isDescribedAlike(tool, other),
    (tool, other) => isSameName(tool, other) && isDescribedAlike(tool, other),
    isSameName,
    (tool, other) => beginsAlike(tool, other) && isDescribedAlike(tool, other),
    beginsAlike,
  ];
  const matches = new Map<JsonObject, SeenTool>();
  const free = new Set(seen);
  for (const test of tests)
    for (const tool of tools.filter((each) => !matches.has(each))) {
      const [best] = [...free]
        .filter((other) => test(tool, other))
        .sort((a, b) => sharedStart(tool, b) - sharedStart(tool, a));
      if (best && free.delete(best)) matches.set(tool, best);
    }
  return matches;
}
