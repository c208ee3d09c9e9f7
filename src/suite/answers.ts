import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import type { Offer, Script } from "../connection/offer.js";
import { at, isObject, type Json, type JsonObject, listAt, objectAt, textAt } from "../core/json.js";
import { count, show } from "../core/text.js";
import { QUESTIONS } from "../protocol/messages.js";
import { matchValue } from "./match-value.js";
import type { Miss } from "./observation.js";
import { elicitation, flawless, matcher } from "./schema-parts.js";
import type { Scope } from "./scope.js";
import type { Settings } from "./settings.js";

const answerSchema = z
  .strictObject({
    elicitation: elicitation.optional().describe("Answers an elicitation."),
    sampling: z.string().optional().describe("Answers a sampling request with this text."),
    when: matcher.optional().describe("Text that the question contains, or a matcher for its params."),
  })
  .superRefine(
    flawless(({ elicitation, sampling }) =>
      !elicitation === (sampling === undefined) ? "give either elicitation or sampling" : undefined,
    ),
  );

export const answers = z
  .array(answerSchema)
  .optional()
  .describe("Our replies to the server's questions, used in order.");

type Answer = z.infer<typeof answerSchema>;

function resultOf({ elicitation, sampling }: Answer, question: JsonObject): JsonObject | undefined {
  const kind = QUESTIONS[`${question.method}`];
  if (kind === "elicitation") return elicitation;
  if (kind !== "sampling" || sampling === undefined) return undefined;
  return {
    role: "assistant",
    content: { type: "text", text: sampling },
    model: "wiretrial-script",
    stopReason: "endTurn",
  };
}

/** The words of a question: an elicitation's message, or the texts of a sampling request. */
function wordsOf(params: JsonObject): string {
  const blocks = listAt(params, "messages").flatMap((message) => at(message, "content") ?? []);
  return [params.message, params.systemPrompt, ...blocks.map((block) => at(block, "text"))].filter(Boolean).join("\n");
}

function fits(when: Json | undefined, question: JsonObject): boolean {
  const params = objectAt(question, "params");
  if (typeof when === "string") return wordsOf(params).includes(when);
  const aboutWords = isObject(when) && (when.$contains !== undefined || when.$matches !== undefined);
  return when === undefined || matchValue(when, aboutWords ? wordsOf(params) : params).length === 0;
}

/** One step's answers. An answer that is left over, and a question that gets none, are misses. */
export class AnswerScript implements Script {
  private used = 0;

  constructor(
    private readonly list: Answer[],
    private readonly misses: Miss[],
  ) {}

  answer(question: JsonObject): JsonObject | undefined {
    const next = this.list[this.used];
    const result = next && fits(next.when, question) ? resultOf(next, question) : undefined;
    if (result) this.used++;
    return result;
  }

  unanswered(question: JsonObject): void {
    const kind = QUESTIONS[`${question.method}`];
    const asked = `the server asked for ${question.method} (${show(wordsOf(objectAt(question, "params")))})`;
    if (this.used < this.list.length) {
      this.misses.push({ at: ["answer", this.used], message: `${asked}, which this answer does not fit` });
      this.used = this.list.length;
    } else {
      const fix =
        kind === "roots" ? "Set `client.roots`." : "Add one to the step's `answer`, or a default to `client`.";
      this.misses.push({ at: ["answer"], message: `${asked}, and the step has no answer for it`, fix });
    }
  }

  finish(): void {
    const left = this.list.length - this.used;
    if (left > 0)
      this.misses.push({
        at: ["answer", this.used],
        message: `${count(left, "answer")} went unused: the server never asked`,
      });
  }
}

/** What to offer a server, given the `client` settings and the fields of all steps that will use it. */
export function offerOf({ client, rootsFolder }: Settings, steps: JsonObject[], scope: Scope): Offer {
  const { roots, ...defaults } = scope.value(client) as Settings["client"];
  const scripted = [defaults, ...steps.flatMap((fields) => listAt(fields, "answer"))];
  const toRoot = (root: string | { uri: string; name?: string }) => {
    const { uri, name } = typeof root === "string" ? { uri: root, name: undefined } : root;
    return { uri: /^[a-z][\w+.-]+:/i.test(uri) ? uri : pathToFileURL(resolve(rootsFolder, uri)).href, name };
  };
  return {
    elicitation: scripted.some((each) => at(each, "elicitation") !== undefined),
    urlElicitation: scripted.some((each) => at(each, "when", "mode") === "url"),
    sampling: scripted.some((each) => at(each, "sampling") !== undefined),
    roots: roots?.map(toRoot),
    answer: (question) => resultOf(defaults, question),
    awaited: steps.flatMap((fields) => textAt(fields, "wait") ?? []),
  };
}
