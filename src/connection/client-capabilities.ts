import type { JsonObject } from "../core/json.js";
import { VERSION } from "../core/version.js";
import { APPS, META, TASKS_EXTENSION } from "../protocol/messages.js";
import { has, STATELESS } from "../protocol/revisions.js";

export const CLIENT_INFO = { name: "wiretrial", version: VERSION };

/** What we offer the server. A capability is declared only if we can answer its requests. */
export interface Offer {
  elicitation?: boolean;
  urlElicitation?: boolean;
  sampling?: boolean;
  samplingTools?: boolean;
  roots?: JsonObject[];
  /** MCP Apps. Servers show their views only to a client that declares it. */
  apps?: boolean;
  /** The default answer to a question that no step's script answers. */
  answer?(question: JsonObject): JsonObject | undefined;
  /** Puts an elicitation that has no other answer to a person. No deadline runs in the meantime. */
  ask?(question: JsonObject): Promise<JsonObject>;
  /** The notifications that tests wait for. A server sends some of them only if the client asks. */
  awaited?: string[];
}

/** One step's answers to the server's questions. */
export interface Script {
  answer(question: JsonObject): JsonObject | undefined;
  /** Called with a question that the offer's default has answered. */
  defaulted(question: JsonObject): void;
  /** Called with a question that nothing could answer. */
  unanswered(question: JsonObject): void;
}

export function capabilitiesOf(offer: Offer, revision: string, tasks = false): JsonObject {
  const extensions = {
    ...(offer.apps && { [APPS.extension]: { mimeTypes: [APPS.mimeType] } }),
    ...(tasks && { [TASKS_EXTENSION]: {} }),
  };
  const modes = has(revision, "elicitationModes") ? { form: {}, ...(offer.urlElicitation && { url: {} }) } : {};
  return {
    ...(offer.elicitation && has(revision, "elicitation") && { elicitation: modes }),
    ...(offer.sampling && { sampling: offer.samplingTools && has(revision, "samplingTools") ? { tools: {} } : {} }),
    ...(offer.roots && { roots: {} }),
    ...((offer.apps || tasks) && { extensions }),
  };
}

/** The `_meta` that each request of the stateless era carries in place of a handshake. */
export function envelopeOf(offer: Offer, tasks = false): JsonObject {
  return {
    [META.version]: STATELESS,
    [META.clientInfo]: CLIENT_INFO,
    [META.capabilities]: capabilitiesOf(offer, STATELESS, tasks),
    ...(offer.awaited?.includes("notifications/message") && { [META.logLevel]: "debug" }),
  };
}
