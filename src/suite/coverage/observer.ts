import type { Connection } from "../../connection/connection.js";
import type { ItemKind } from "../../core/coverage.js";
import { at, type Json, textAt } from "../../core/json.js";
import { subjectOf } from "../../protocol/messages.js";
import type { Observer, Tried } from "../observer.js";
import { requestOf } from "../request-of.js";
import type { Session } from "../session.js";
import { gateCoverage } from "./gate.js";
import { sentInputs } from "./inputs.js";
import { itemName, recordOffer, serverName } from "./offer.js";

const KINDS = new Map<string | undefined, ItemKind>([
  ["tools/call", "tool"],
  ["resources/read", "resource"],
  ["prompts/get", "prompt"],
]);

/** Logs what steps use and what servers offer, from which the report's `coverage` follows. */
export function coverageObserver(minimum?: number): Observer {
  const connections = new WeakMap<Session, Connection>();
  return {
    tried(tried) {
      const { connection, test } = tried;
      const { session } = test;
      if (!connection) return;
      connections.set(session, connection);
      const server = serverName(connection, session);
      for (const { kind, name, sent, isError } of usesOf(tried))
        session.stage.record({
          type: "use",
          server,
          kind,
          name: itemName(name, session),
          isError,
          ...sentInputs(sent),
        });
    },
    async leaving(session) {
      const connection = connections.get(session);
      if (connection && !session.stage.signal.aborted) await recordOffer(session, connection);
    },
    conclude(run) {
      if (minimum !== undefined) gateCoverage(run.log, run.report().coverage, minimum);
    },
  };
}

function usesOf(tried: Tried): { kind: ItemKind; name: string; sent?: Json; isError: boolean }[] {
  const { calls, error } = tried.observation;
  if (calls) {
    return calls.map((call) => ({
      kind: "tool",
      name: textAt(call, "tool") ?? "",
      sent: at(call, "arguments"),
      isError: at(call, "isError") === true,
    }));
  }
  const request = requestOf(tried);
  const kind = KINDS.get(request?.method);
  // A request that was turned away at the door has used nothing.
  if (!request || !kind || error?.onlyIfNamed) return [];
  const { method, params } = request;
  return [{ kind, name: subjectOf(method, params), sent: params.arguments, isError: error !== undefined }];
}
