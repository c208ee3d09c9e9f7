import { answerOf, Bridge, type Guest } from "../../connection/bridge.js";
import { Deadline } from "../../core/deadline.js";
import { formatDuration } from "../../core/duration.js";
import { NoVerdict } from "../../core/errors.js";
import { type JsonObject, textAt } from "../../core/json.js";
import { lastLines } from "../../core/text.js";
import type { Launch } from "../../environment/child.js";
import { type Completion, runToEnd } from "../../environment/run-to-end.js";
import { ERROR_CODES, META } from "../../protocol/messages.js";
import { has, isRevision, NEWEST_HANDSHAKE, STATELESS } from "../../protocol/revisions.js";
import type { Conversation } from "../conversation.js";
import { withoutKeys } from "../models.js";

/** The name under which another agent knows the server. */
export const SERVER_NAME = "server";

export interface Outsider {
  /** Gets the bridge's URL. */
  launch(url: string): Launch & { input?: string };
  onLine?(line: string): void;
  /** With one call more than this, it is ended. */
  mostCalls?: number;
}

class TooManyCalls extends Error {}

/** Runs an agent in a process of its own, joined to the server by the bridge. Gives nothing if it made too many calls. */
export async function runOutsider(conversation: Conversation, { launch, onLine, mostCalls }: Outsider) {
  const { deadline } = conversation.attempt;
  const ending = new AbortController();
  const guest = guestOf(conversation, mostCalls);
  const bridge = new Bridge(async () => ({
    // What stops a call, such as a crash, stops the conversation: a model must not talk its way around it.
    request: (...request) =>
      guest.request(...request).catch((error: unknown) => {
        ending.abort(error);
        throw error;
      }),
  }));
  try {
    const { input, ...start } = launch(await bridge.listen());
    const limit = new Deadline(deadline.waitMs, AbortSignal.any([deadline.signal, ending.signal]));
    const completion = await runToEnd(start, limit, { input, onLine });
    await conversation.settled();
    if (completion.exit) return { ...completion, exit: completion.exit };
    throw new NoVerdict(`the agent did not finish within ${formatDuration(deadline.limitMs)}`, {
      evidence: outputOf(completion, start),
      fix: "Raise the step's `timeout`, which is for the whole conversation.",
    });
  } catch (error) {
    await conversation.settled();
    if (error instanceof TooManyCalls) return undefined;
    throw error;
  } finally {
    await bridge.close();
  }
}

export function outputOf({ stderr }: Pick<Completion, "stderr">, { env }: Pick<Launch, "env">): string | undefined {
  return withoutKeys(lastLines(stderr), env) || undefined;
}

/** The agent shares the test's own connection, so it meets the server that the other steps do. It gets only the tools. */
function guestOf(conversation: Conversation, mostCalls = Number.POSITIVE_INFINITY): Guest {
  const { serverInfo, instructions } = conversation.attempt.connection.opening;
  const capabilities = { tools: {} };
  const uncached = { ttlMs: 0, cacheScope: "private" };
  let calls = 0;
  const answer = async (method: string, params: JsonObject | undefined, stateless: boolean): Promise<JsonObject> => {
    const asked = params?.protocolVersion;
    const protocolVersion = isRevision(asked) && !has(asked, "stateless") ? asked : NEWEST_HANDSHAKE;
    switch (method) {
      case "initialize":
        return { result: { protocolVersion, capabilities, serverInfo, instructions } };
      case "server/discover": {
        const _meta = { [META.serverInfo]: serverInfo };
        return { result: { supportedVersions: [STATELESS], capabilities, instructions, _meta, ...uncached } };
      }
      case "ping":
        return { result: {} };
      case "tools/list": {
        // A tool that needs a task gets one from us, so the agent sees an ordinary tool.
        const tools = [...(await conversation.tools()).values()].map(({ execution, ...tool }) => tool);
        return { result: { tools, ...(stateless && uncached) } };
      }
      case "tools/call":
        if (++calls > mostCalls) throw new TooManyCalls();
        return answerOf(await conversation.call(textAt(params, "name") ?? "", params?.arguments ?? {}));
      default:
        return { error: { code: ERROR_CODES.methodNotFound, message: "Method not found" } };
    }
  };
  return {
    async request(method, params, stateless) {
      const { result, error } = await answer(method, params, stateless);
      return error
        ? { error }
        : { result: { ...(result as JsonObject), resultType: stateless ? "complete" : undefined } };
    },
  };
}
