// What a tool is seen to do, and which annotations follow from that.

import { BEHAVIOURS, type Behaviour, type Hints } from "../core/fuzz-events.js";
import { at } from "../core/json.js";
import { WRITING_METHODS } from "../rules/backends.js";
import type { FuzzedTool } from "./fuzzed-tools.js";
import type { SideEffects } from "./side-effects.js";
import type { FileChange } from "./workspace-state.js";

const DESTROYING: Behaviour[] = ["shortens-files", "removes-files", "deletes", "changes-api"];
/** POST is left out: many APIs take searches that way. */
const WRITING: Behaviour[] = [...DESTROYING, "creates-files", "changes-files", "stores"];
const CALLING_API: Behaviour[] = ["reads-api", "posts-to-api", "changes-api"];

const OF_FILE_CHANGE = { created: "creates-files", changed: "changes-files", removed: "removes-files" } as const;

export function behaviourOfChange({ kind, shrank }: FileChange): Behaviour {
  return shrank ? "shortens-files" : OF_FILE_CHANGE[kind];
}

export function behaviourOfRequest({ method, toListener }: SideEffects["upstream"][number]): Behaviour {
  if (toListener) return "fetches-urls";
  if (method === "POST") return "posts-to-api";
  return WRITING_METHODS.includes(method) ? "changes-api" : "reads-api";
}

/** The behaviours of each tool of one server. */
export class BehaviourLog {
  private readonly byTool = new Map<string, Set<Behaviour>>();

  add(tool: string, ...behaviours: Behaviour[]): void {
    this.byTool.set(tool, new Set([...(this.byTool.get(tool) ?? []), ...behaviours]));
  }

  of(tool: string): Behaviour[] {
    return (Object.keys(BEHAVIOURS) as Behaviour[]).filter((each) => this.byTool.get(tool)?.has(each));
  }
}

/**
 * A hint that claims less safety needs only what was seen, and replaces the tool's own. One that claims more is suggested only
 * where the tool states none and its name agrees, since fuzz does not see everything.
 */
export function suggestHints({ annotations, verb }: FuzzedTool, seen: Behaviour[]): Hints {
  const did = (some: Behaviour[]) => some.some((each) => seen.includes(each));
  const given = (hint: keyof Hints) => at(annotations, hint);
  const seemsToRead = given("readOnlyHint") ?? (verb === "reads" && !did(["posts-to-api"]));
  const reads = seemsToRead === true && !did(WRITING) && given("destructiveHint") !== true;
  const onlyAdds = (verb === "creates" || verb === "adds") && did(["stores"]);
  const wanted = {
    readOnlyHint: did(WRITING) ? false : (given("readOnlyHint") ?? (reads || undefined)),
    destructiveHint: did(DESTROYING) || (given("destructiveHint") ?? (reads || onlyAdds ? false : undefined)),
    // An API may be a closed world, such as the user's own account.
    openWorldHint: did(["fetches-urls"]) || (given("openWorldHint") ?? (did(CALLING_API) || undefined)),
  };
  return Object.fromEntries(Object.entries(wanted).filter(([hint, value]) => value !== at(annotations, hint)));
}
