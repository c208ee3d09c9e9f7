import type { Connection } from "../../connection/connection.js";
import { type Listing, listAll } from "../../connection/lists.js";
import { callFor } from "../../connection/requester.js";
import { whyIncomplete, withoutRepeats } from "../../connection/server-lists.js";
import type { Inputs, Item, ItemKind } from "../../core/coverage.js";
import { NoVerdict, TestFailed } from "../../core/errors.js";
import { type JsonObject, listAt, textAt } from "../../core/json.js";
import { keyOfItem } from "../../protocol/contract.js";
import { LIST_NAMES, LISTS, type ListName } from "../../protocol/messages.js";
import { withPortableVariables } from "../../server/portable-values.js";
import type { Session } from "../../server/session.js";
import { declaredInputs } from "./inputs.js";

const KINDS: Record<ListName, ItemKind> = {
  tools: "tool",
  resources: "resource",
  templates: "template",
  prompts: "prompt",
};

/** A name that is the same in every suite, however the suite starts the server. */
export function serverName({ handshake }: Connection, { server }: Session): string {
  return textAt(handshake.serverInfo, "name") || server.label;
}

/** Replaces workspace-specific values with variables, so that the name is the same in every workspace. */
export function itemName(name: string, { environment }: Session): string {
  return `${withPortableVariables(name, environment.variables.bindings.builtIn)}`;
}

/** Logs what the server lists. It runs after the tests, so that its requests cannot affect them. */
export async function recordOffer(session: Session, connection: Connection): Promise<void> {
  const { scope } = session;
  const server = serverName(connection, session);
  const [items, incomplete]: [Item[][], string[]] = [[], []];
  for (const list of LIST_NAMES) {
    // Many hosts use the tools of a server that forgets to declare them.
    const known = list === "tools" && connection.lastToolList?.items.length;
    if (!known && !connection.handshake.capabilities[LISTS[list].capability]) continue;
    const listing = await ask(list, session, connection);
    const why = whyIncomplete(list, listing);
    if (why) incomplete.push(`${server}: ${why}`);
    items.push(
      withoutRepeats(listing).flatMap((item) => {
        const name = keyOfItem(list, item);
        return name === undefined ? [] : { kind: KINDS[list], name: itemName(name, session), ...inputsOf(list, item) };
      }),
    );
  }
  scope.record({ type: "offer", server, items: items.flat(), incomplete });
}

/** A list that fails leaves the coverage incomplete. It does not fail tests that never asked for it. */
async function ask(
  list: ListName,
  { server, environment, scope }: Session,
  lastUsed: Connection,
): Promise<Listing | undefined> {
  const owner = { ...scope.host.owner, sink: () => {} };
  try {
    await server.revive();
    // If only named callers have connected, the default caller may not get in.
    const onlyNamed = !server.isOpen && server.connections.includes(lastUsed);
    const connection = onlyNamed ? lastUsed : await server.connection(owner);
    return await scope.during(owner, () => listAll(connection, list, callFor(owner, environment.timeoutMs)));
  } catch (error) {
    if (error instanceof TestFailed || error instanceof NoVerdict) return undefined;
    throw error;
  }
}

function inputsOf(list: ListName, item: JsonObject): Inputs {
  if (list === "tools") return declaredInputs(item.inputSchema);
  return { arguments: listAt(item, "arguments").flatMap((each) => textAt(each, "name") ?? []), values: [] };
}
