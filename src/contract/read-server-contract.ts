import { Connection } from "../connection/connection.js";
import { HandshakeRefused } from "../connection/handshake.js";
import { listAll } from "../connection/lists.js";
import { callFor } from "../connection/requester.js";
import { contractOf, type Listings, whyIncomplete } from "../connection/server-lists.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import { type Json, mapScalars } from "../core/json.js";
import { REDACTED, type Redactor } from "../core/redactor.js";
import type { Owner } from "../core/request-owner.js";
import { onlyFindings } from "../core/request-owner.js";
import { type Contract, ITEM_KEYS, keyOfItem } from "../protocol/contract.js";
import { LIST_NAMES, LISTS } from "../protocol/messages.js";
import { REVISIONS, type Revision, STATELESS } from "../protocol/revisions.js";
import { withPortableVariables } from "../server/portable-values.js";
import type { Session } from "../server/session.js";

/** All that a server lists. A list that fails or never ends fails the test, and is never taken for an empty one. */
export async function takeContract(session: Session, owner: Owner): Promise<Contract> {
  const { server, environment } = session;
  const connection = await server.connection(owner);
  const { capabilities } = connection.handshake;
  const timeoutMs = environment.timeoutMs;
  const listings: Listings = {};
  for (const name of LIST_NAMES.filter((each) => capabilities[LISTS[each].capability]))
    listings[name] = await listAll(connection, name, callFor(owner, timeoutMs));
  if (!capabilities.tools) listings.tools = await listUndeclaredTools(connection, owner);
  const contract = contractOf(connection.handshake, listings, environment.settings.needs);
  const reasons = LIST_NAMES.flatMap((name) => {
    if (contract.incomplete?.includes(name)) return whyIncomplete(name, listings[name]) ?? [];
    const nameless = contract[name].some((item) => keyOfItem(name, item) === undefined);
    return nameless ? `${LISTS[name].method} returns an item with no ${ITEM_KEYS[name]}` : [];
  });
  if (reasons.length > 0) throw new TestFailed(`cannot list what the server offers: ${reasons.join("; ")}`);
  return contract;
}

/** Many hosts use the tools of a server that forgets to declare them. */
async function listUndeclaredTools(connection: Connection, owner: Owner) {
  const patient = { ...owner, sink: onlyFindings(({ rule }) => rule !== "no-response") };
  try {
    const listing = await listAll(connection, "tools", callFor(patient, connection.link.limits.optionalAnswerMs));
    return listing.items.length > 0 ? listing : undefined;
  } catch (error) {
    if (error instanceof TestFailed && !connection.link.rpc.broken) return undefined;
    throw error;
  }
}

/** Tries a handshake in each other revision, since the revision that a server picks says nothing about the others. */
export async function takeRevisions(session: Session, owner: Owner): Promise<string[]> {
  const first = await session.server.connection(owner);
  // Release the first server, since two processes of one server may compete for a port or a lock.
  await session.server.release();
  const spoken: string[] = [];
  for (const revision of REVISIONS)
    if (revision === first.handshake.revision || (await speaks(revision, first, session, owner))) spoken.push(revision);
  return spoken;
}

async function speaks(revision: Revision, first: Connection, { server }: Session, owner: Owner): Promise<boolean> {
  const sse = first.link.rpc.transport.name === "sse";
  if (sse && revision === STATELESS) return false;
  const link = server.link(
    () => false,
    (target) => ({ ...target, forceSse: sse }),
  );
  // A server from before 2026-07-28 may crash on `server/discover`, or never answer it.
  const mayBeOlder = revision === STATELESS;
  const call = mayBeOlder ? callFor(owner, link.limits.optionalAnswerMs + 4 * first.startMs) : server.startCall(owner);
  try {
    await new Connection(link, server.offer()).open(revision, call);
    return true;
  } catch (error) {
    if (error instanceof HandshakeRefused) return false;
    if (!(error instanceof TestFailed)) throw error;
    if (mayBeOlder || link.exit) return false;
    throw new NoVerdict(`cannot tell whether the server supports ${revision}: ${error.message}`);
  } finally {
    await link.close(true);
  }
}

export interface Cleaner {
  /** Replaces run-specific values with variables. A secret is either left whole or redacted, never partly replaced. */
  portable(value: Json): Json;
  redactor: Redactor;
}

export function cleanerOf({ environment }: Session): Cleaner {
  const { redactor } = environment.project;
  const port = URL.parse(environment.variables.text(environment.settings.server.url ?? ""))?.port;
  const ownAddress = new RegExp(`(?<=(?:localhost|127\\.0\\.0\\.1|\\[::1\\]):)${port}(?!\\d)`, "g");
  const withoutPort = (each: Json) => (port && typeof each === "string" ? each.replace(ownAddress, "${port}") : each);
  const portable = (value: Json) =>
    mapScalars(withPortableVariables(value, environment.variables.bindings.builtIn), withoutPort);
  // A secret may happen to be part of a path. The redacted path must still become its variable.
  const hiddenPaths = new Map(
    [...environment.variables.bindings.builtIn].flatMap(([name, value]) => {
      const hidden = redactor.value(value);
      return hidden === value || hidden === REDACTED ? [] : [[name, hidden] as const];
    }),
  );
  // Redact first if needed: a secret that contains a path or a port would not be found once that part is a variable.
  const guarded = (scalar: Json) => {
    const hidden = redactor.value(scalar);
    if (hidden === scalar) return scalar;
    const safe = portable(hiddenPaths.size > 0 ? withPortableVariables(hidden, hiddenPaths) : hidden);
    return redactor.value(portable(scalar)) === safe ? scalar : safe;
  };
  return { portable: (value) => portable(mapScalars(value, guarded)), redactor };
}
