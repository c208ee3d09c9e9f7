import { Connection } from "../connection/connection.js";
import { OpenRefused } from "../connection/handshake.js";
import { listAll } from "../connection/lists.js";
import { contractOf, type Listings, PATIENCE_MS, whyIncomplete } from "../connection/offerings.js";
import { Deadline } from "../core/deadline.js";
import { Failed, NoVerdict } from "../core/errors.js";
import { type Json, mapScalars } from "../core/json.js";
import { REDACTED, type Redactor } from "../core/redactor.js";
import { type Contract, ITEM_KEYS, keyOfItem } from "../protocol/contract.js";
import { LIST_NAMES, LISTS } from "../protocol/messages.js";
import { REVISIONS, type Revision, STATELESS } from "../protocol/revisions.js";
import type { Session } from "../suite/session.js";
import { withVariables } from "../suite/with-variables.js";

/** All that a server lists. A list that fails or never ends fails the test, and is never taken for an empty one. */
export async function takeContract(session: Session): Promise<Contract> {
  const { server, site, stage } = session;
  const connection = await server.connection();
  const { capabilities } = connection.opening;
  const timeoutMs = site.timeoutMs;
  const listings: Listings = {};
  for (const name of LIST_NAMES.filter((each) => capabilities[LISTS[each].capability]))
    listings[name] = await listAll(connection, name, { deadline: new Deadline(timeoutMs, stage.signal) });
  if (!capabilities.tools) listings.tools = await listUndeclaredTools(connection, session);
  const contract = contractOf(connection.opening, listings, site.settings.needs);
  const reasons = LIST_NAMES.flatMap((name) => {
    if (contract.incomplete?.includes(name)) return whyIncomplete(name, listings[name]) ?? [];
    const nameless = contract[name].some((item) => keyOfItem(name, item) === undefined);
    return nameless ? `${LISTS[name].method} gives an item with no ${ITEM_KEYS[name]}` : [];
  });
  if (reasons.length > 0) throw new Failed(`what the server offers is not known: ${reasons.join("; ")}`);
  return contract;
}

/** Many hosts use the tools of a server that forgets to declare them. */
async function listUndeclaredTools(connection: Connection, { server, stage }: Session) {
  const { judges } = server;
  server.judges = (finding) => finding.rule !== "no-response" && judges(finding);
  try {
    const listing = await listAll(connection, "tools", { deadline: new Deadline(PATIENCE_MS, stage.signal) });
    return listing.items.length > 0 ? listing : undefined;
  } catch (error) {
    if (error instanceof Failed && !connection.link.rpc.broken) return undefined;
    throw error;
  } finally {
    server.judges = judges;
  }
}

/** Opens in each other revision too. The one that a server picks when it is free to says nothing of the rest. */
export async function takeRevisions(session: Session): Promise<string[]> {
  const first = await session.server.connection();
  // Two processes of one server may fight over a port or a lock.
  await session.server.release();
  const spoken: string[] = [];
  for (const revision of REVISIONS)
    if (revision === first.opening.revision || (await speaks(revision, first, session))) spoken.push(revision);
  return spoken;
}

async function speaks(revision: Revision, first: Connection, { server, stage }: Session): Promise<boolean> {
  const sse = first.link.rpc.transport.name === "sse";
  if (sse && revision === STATELESS) return false;
  const link = server.link(
    () => false,
    (target) => ({ ...target, forceSse: sse }),
  );
  // A server of the older era may die of `server/discover`, or never answer it.
  const mayBeOlder = revision === STATELESS;
  const deadline = mayBeOlder ? new Deadline(PATIENCE_MS + 4 * first.startMs, stage.signal) : server.startDeadline();
  try {
    await new Connection(link, server.offer()).open(revision, { deadline });
    return true;
  } catch (error) {
    if (error instanceof OpenRefused) return false;
    if (!(error instanceof Failed)) throw error;
    if (mayBeOlder || link.exit) return false;
    throw new NoVerdict(`whether the server speaks ${revision} is not known: ${error.message}`);
  } finally {
    await link.close(true);
  }
}

export interface Cleaner {
  /** Puts variables in place of what differs from run to run. It leaves secrets whole, or takes them out. */
  portable(value: Json): Json;
  redactor: Redactor;
}

export function cleanerOf({ site }: Session): Cleaner {
  const { redactor } = site.project;
  const port = URL.parse(site.scope.text(site.settings.server.url ?? ""))?.port;
  const ownAddress = new RegExp(`(?<=(?:localhost|127\\.0\\.0\\.1|\\[::1\\]):)${port}(?!\\d)`, "g");
  const withoutPort = (each: Json) => (port && typeof each === "string" ? each.replace(ownAddress, "${port}") : each);
  const portable = (value: Json) => mapScalars(site.withVariables(value), withoutPort);
  // A secret may happen to be a part of a path, which must still become its variable.
  const hiddenPaths = new Map(
    [...site.scope.bindings.builtIn].flatMap(([name, value]) => {
      const hidden = redactor.value(value);
      return hidden === value || hidden === REDACTED ? [] : [[name, hidden] as const];
    }),
  );
  // A secret with a path or a port in it would not be found once that is a variable.
  const guarded = (scalar: Json) => {
    const hidden = redactor.value(scalar);
    if (hidden === scalar) return scalar;
    const safe = portable(hiddenPaths.size > 0 ? withVariables(hidden, hiddenPaths) : hidden);
    return redactor.value(portable(scalar)) === safe ? scalar : safe;
  };
  return { portable: (value) => portable(mapScalars(value, guarded)), redactor };
}
