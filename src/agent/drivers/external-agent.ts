import { HttpBridge } from "../../connection/http-bridge.js";
import { Deadline } from "../../core/deadline.js";
import { formatDuration } from "../../core/duration.js";
import { NoVerdict } from "../../core/errors.js";
import { lastLines } from "../../core/text.js";
import type { Launch } from "../../environment/child-process-group.js";
import { type Completion, runToEnd } from "../../environment/run-to-end.js";
import type { Conversation } from "../conversation.js";
import { vendorKeysIn, withoutKeys } from "../models.js";
import { conversationHandler, TooManyCalls } from "./conversation-handler.js";

/** The server's name in an external agent's MCP config. */
export const SERVER_NAME = "server";

export interface ExternalAgent {
  /** Gets the bridge's URL. */
  launch(url: string): Launch & { input?: string };
  onLine?(line: string): void;
  /** The agent is stopped if it makes more calls than this. */
  maxCalls?: number;
}

/** Runs an agent in its own process, connected to the server by the bridge. Returns `undefined` if it made too many calls. */
export async function runExternalAgent(conversation: Conversation, { launch, onLine, maxCalls }: ExternalAgent) {
  const { deadline } = conversation.attempt;
  const ending = new AbortController();
  const handler = conversationHandler(conversation, maxCalls);
  const bridge = new HttpBridge(async () => ({
    // An error in a call, such as a crash, ends the conversation, so that the model cannot work around it.
    request: (...request) =>
      handler.request(...request).catch((error: unknown) => {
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
  return withoutKeys(lastLines(stderr), vendorKeysIn(env)) || undefined;
}
