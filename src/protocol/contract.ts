import { at, type JsonObject, textAt } from "../core/json.js";
import { count } from "../core/text.js";
import { LIST_NAMES, type ListName } from "./messages.js";

export const CLIENT_FEATURES = ["elicitation", "sampling", "roots"] as const;

export type ClientFeature = (typeof CLIENT_FEATURES)[number];

/** All that a server offers. Its items are as the server sent them, so they may be invalid. */
export interface Contract {
  serverInfo?: JsonObject;
  revisions: string[];
  capabilities: JsonObject;
  instructions?: string;
  tools: JsonObject[];
  resources: JsonObject[];
  templates: JsonObject[];
  prompts: JsonObject[];
  /** The client features that the server cannot work without. */
  needs?: ClientFeature[];
  /** The lists that failed or never ended. The server may have more items than they hold. */
  incomplete?: ListName[];
}

export type Lists = Pick<Contract, ListName>;

/** Such as "2 tools, 1 prompt". */
export function describeSizes(lists: Lists): string {
  const filled = LIST_NAMES.filter((list) => lists[list].length > 0);
  return filled.map((list) => count(lists[list].length, list.slice(0, -1))).join(", ");
}

/** The field by which a client asks for an item. */
export const ITEM_KEYS = { tools: "name", resources: "uri", templates: "uriTemplate", prompts: "name" } as const;

export function keyOfItem(list: ListName, item: JsonObject): string | undefined {
  return textAt(item, ITEM_KEYS[list]);
}

export function nameOfItem(item: JsonObject): string {
  return textAt(item, "name") ?? "(no name)";
}

export const isReadOnly = (tool: JsonObject) => at(tool, "annotations", "readOnlyHint") === true;

export const needsTask = (tool: JsonObject) => at(tool, "execution", "taskSupport") === "required";

/** The URI of the MCP Apps view that a tool names, under the current key or the deprecated one. */
export function viewOf(tool: JsonObject): string | undefined {
  const uri = at(tool, "_meta", "ui", "resourceUri") ?? at(tool, "_meta", "ui/resourceUri");
  return uri === undefined ? undefined : `${uri}`;
}

/** MCP Apps lets a server keep a tool for its own views, or from them. */
export function isVisibleTo(caller: "model" | "app", tool: JsonObject | undefined): boolean {
  const visibility = at(tool, "_meta", "ui", "visibility");
  return !Array.isArray(visibility) || visibility.includes(caller);
}
