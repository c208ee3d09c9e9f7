// Checks that the server lists what a step's request names. If it does not, the step tests a typo or a removed name, and
// any error that it gets proves nothing.

import { z } from "zod";
import { Connection } from "../connection/connection.js";
import { NoVerdict } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json.js";
import { formatPath, objectAt, textAt } from "../core/json.js";
import { nearest } from "../core/nearest-name.js";
import { matchesTemplate } from "../core/uri-template.js";
import type { Observation } from "../expectations/observation.js";
import type { ListName } from "../protocol/messages.js";
import { schemaOfPrompt, unknownArguments } from "../protocol/unknown-arguments.js";
import { connectionOf } from "./connection-of.js";
import type { RpcRequest } from "./request-of.js";
import type { Attempt } from "./step.js";

export const unlisted = z
  .boolean()
  .optional()
  .describe(
    "Set it to `true` to send, on purpose, a name or an argument that the server does not list. Otherwise, that fails the step as a likely typo. Default: `false`.",
  );

interface Item {
  kind: "tool" | "prompt" | "resource";
  name: string;
}

/** Calls `send`, and notes in the observation whether the server lists the request's name and arguments. */
export async function checkListed(
  { method, params, unlisted }: { method: string; params?: JsonObject; unlisted?: boolean },
  attempt: Attempt,
  send: () => Promise<Observation>,
): Promise<Observation> {
  const item = unlisted ? undefined : itemOf(method, params);
  if (!item) return send();
  const takesArguments = method === "tools/call" || method === "prompts/get";
  // A tool may remove itself when it is called, so it is looked up first.
  const before = takesArguments ? await checkCall(item, params?.arguments, attempt) : undefined;
  const startedMs = attempt.deadline.elapsedMs;
  // Not a spread, which with further keys is slow enough to show in a large suite.
  const observation = Object.assign(await send(), {
    durationMs: attempt.deadline.elapsedMs - startedMs,
    unknownArguments: before?.unknownArguments,
  });
  if (!observation.error) return observation;
  const found = before ?? { unlisted: await whyMissing(item, attempt) };
  return { ...observation, ...found, listed: found.unlisted === undefined };
}

function itemOf(method: string, params: JsonObject | undefined): Item | undefined {
  const about = method === "completion/complete" ? objectAt(params, "ref") : params;
  const [name, uri] = [textAt(about, "name"), textAt(about, "uri")];
  if (name !== undefined && method === "tools/call") return { kind: "tool", name };
  if (name !== undefined && ["prompts/get", "completion/complete"].includes(method)) return { kind: "prompt", name };
  const onResource = ["resources/read", "resources/subscribe", "completion/complete"].includes(method);
  return uri !== undefined && onResource ? { kind: "resource", name: uri } : undefined;
}

async function checkCall(
  item: Item,
  args: Json | undefined,
  attempt: Attempt,
): Promise<Pick<Observation, "unlisted" | "unknownArguments">> {
  const { connection, call, step } = attempt;
  const list = item.kind === "tool" ? "tools" : "prompts";
  const unknownIn = (definition?: JsonObject) =>
    definition && unknownArguments(list === "tools" ? definition.inputSchema : schemaOfPrompt(definition), args);
  if (unknownIn((await connection.listed(list, call)).get(item.name))?.length === 0) return {};
  const definitions = await freshLists([list], attempt, (names) => names.includes(item.name));
  const unknown = unknownIn(definitions.get(item.name));
  if (!unknown) return { unlisted: notListed(item, definitions.keys()) };
  const unmet = unknown.map(({ path, known }) => ({
    at: [...(step.kind.key === "request" ? ["params"] : []), "arguments", ...path],
    onKey: true,
    message: `the ${item.kind} ${item.name} has no argument "${formatPath(path)}"`,
    fix: `${nearest(`${path.at(-1)}`, known)} To send it on purpose, add \`unlisted: true\` to the step.`.trim(),
    kind: "wrong-error" as const,
    inconclusive: true,
  }));
  return { unknownArguments: unmet.length > 0 ? unmet : undefined };
}

/** For a caller that cannot connect. Returns a message if other callers can, and none of them is shown the request's item. */
export async function whyUnlisted({ method, params }: RpcRequest, attempt: Attempt): Promise<string | undefined> {
  const item = itemOf(method, params);
  if (!item) return undefined;
  const { done: nobodyConnects } = await connectionsToAsk(attempt).next();
  return nobodyConnects ? undefined : whyMissing(item, attempt);
}

const LISTS_OF: Record<Item["kind"], ListName[]> = {
  tool: ["tools"],
  prompt: ["prompts"],
  resource: ["resources", "templates"],
};

/** Returns a message if the server does not list an item. A URI that fits a listed template counts as listed. */
async function whyMissing(item: Item, attempt: Attempt): Promise<string | undefined> {
  const hasItem = (names: string[]) =>
    names.some((name) => name === item.name || (item.kind === "resource" && matchesTemplate(name, item.name)));
  const names = [...(await freshLists(LISTS_OF[item.kind], attempt, hasItem)).keys()];
  return hasItem(names) ? undefined : notListed(item, names);
}

function notListed({ kind, name }: Item, names: Iterable<string>): string {
  return `The server lists no ${kind} "${name}". ${nearest(name, names)}`.trim();
}

/**
 * Fetches lists again, since they can change without notice, until `hasItem` holds. For a step with `as`, the other callers' lists
 * count too, since a server may hide items from a caller who may not use them.
 */
async function freshLists(lists: ListName[], attempt: Attempt, hasItem: (names: string[]) => boolean) {
  let items = new Map<string, JsonObject>();
  for await (const connection of connectionsToAsk(attempt)) {
    for (const list of lists) {
      items = new Map([...(await connection.listed(list, attempt.call, true)), ...items]);
      if (hasItem([...items.keys()])) return items;
    }
  }
  return items;
}

async function* connectionsToAsk(attempt: Attempt): AsyncGenerator<Connection> {
  const { connection, as, session, settings, call } = attempt;
  if (connection instanceof Connection) yield connection;
  if (as === undefined) return;
  // `{}` is the default caller on a connection that the server is free to refuse.
  for (const choice of [session.server.isOpen ? undefined : {}, ...Object.keys(settings.callers)]) {
    const other = await connectionOf(choice, attempt, call.owner).catch((error: unknown) =>
      error instanceof NoVerdict ? undefined : Promise.reject(error),
    );
    if (other instanceof Connection && other !== connection) yield other;
  }
}
