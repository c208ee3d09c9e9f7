import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Settings } from "../config/settings.js";
import type { Offer } from "../connection/client-capabilities.js";
import type { JsonObject } from "../core/json.js";
import { at, listAt } from "../core/json.js";
import { QUESTIONS } from "../protocol/messages.js";
import type { TestEnvironment } from "./test-environment.js";

/** A step's `answer`, or the defaults in `client`. */
export interface ScriptedAnswer {
  elicitation?: { action: string; content?: JsonObject; invalid?: boolean };
  sampling?: string | { text?: string; calls?: { tool: string; arguments?: JsonObject }[] };
}

/** Our reply to a question of the server, if the scripted answer is for its kind. */
export function answerTo(question: JsonObject, { elicitation, sampling }: ScriptedAnswer): JsonObject | undefined {
  const kind = QUESTIONS[`${question.method}`];
  if (kind === "elicitation") return elicitation && { action: elicitation.action, content: elicitation.content };
  const { text, calls = [] } = typeof sampling === "string" ? { text: sampling } : (sampling ?? {});
  if (kind !== "sampling" || (text === undefined && calls.length === 0)) return undefined;
  const reply = { role: "assistant", model: "wiretrial-script" };
  if (calls.length === 0) return { ...reply, content: { type: "text", text }, stopReason: "endTurn" };
  // The ids must differ from those of earlier turns, each of which has added messages.
  const turn = listAt(question, "params", "messages").length;
  const uses = calls.map(({ tool, arguments: input = {} }, index) => ({
    type: "tool_use",
    id: `call_${turn}_${index + 1}`,
    name: tool,
    input,
  }));
  return {
    ...reply,
    content: [...(text === undefined ? [] : [{ type: "text", text }]), ...uses],
    stopReason: "toolUse",
  };
}

/** What to offer a server: what the `client` settings give, plus whatever the offers in `more` need. */
export function offerOf({ settings: { client, rootsFolder }, variables }: TestEnvironment, more: Offer[]): Offer {
  const { roots, ...defaults } = variables.value(client) as Settings["client"];
  const toRoot = (root: string | { uri: string; name?: string }) => {
    const { uri, name } = typeof root === "string" ? { uri: root, name: undefined } : root;
    return { uri: /^[a-z][\w+.-]+:/i.test(uri) ? uri : pathToFileURL(resolve(rootsFolder, uri)).href, name };
  };
  const needed = (key: keyof Offer) => more.some((offer) => offer[key]);
  return {
    elicitation: defaults.elicitation !== undefined || needed("elicitation"),
    urlElicitation: needed("urlElicitation"),
    sampling: defaults.sampling !== undefined || needed("sampling"),
    samplingTools: at(defaults.sampling, "tools") === true || needed("samplingTools"),
    apps: needed("apps"),
    roots: roots?.map(toRoot),
    answer: (question) => answerTo(question, defaults),
    ask: more.find((offer) => offer.ask)?.ask,
    awaited: more.flatMap(({ awaited = [] }) => awaited),
  };
}
