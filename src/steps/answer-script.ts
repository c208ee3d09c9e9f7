import * as z from "zod";
import { elicitation, jsonObject, matcher, refineWith, word } from "../config/schema-parts.js";
import type { Script } from "../connection/client-capabilities.js";
import { at, isObject, type Json, type JsonObject, listAt, objectAt } from "../core/json.js";
import { count, show } from "../core/text.js";
import { matchValue } from "../expectations/match-value.js";
import type { UnmetExpectation } from "../expectations/observation.js";
import { QUESTIONS } from "../protocol/messages.js";
import type { ScriptedAnswer } from "../server/client-offer.js";
import { answerTo } from "../server/client-offer.js";
import { answerProblems, unaskedKeys } from "./answer-problems.js";

const toolCall = z.strictObject({
  tool: word.describe("The name of one of the tools in the sampling request."),
  arguments: jsonObject.optional().describe("The arguments of the tool call."),
});

const toolUse = z.strictObject({
  calls: z.array(toolCall).min(1).describe("The tool calls in the model's answer."),
  text: z.string().optional().describe("The text that comes before the tool calls."),
});

const answerSchema = z
  .strictObject({
    elicitation: elicitation.optional().describe("The answer to an elicitation request."),
    sampling: z
      .union([z.string(), toolUse], "text, or { calls }")
      .optional()
      .describe("The answer to a sampling request: text, or tool calls."),
    when: matcher
      .optional()
      .describe(
        "Checks the question before it is answered. Give text that the question must contain, or a matcher for its params.",
      ),
  })
  .superRefine(
    refineWith(({ elicitation, sampling }) =>
      !elicitation === (sampling === undefined) ? "give either elicitation or sampling" : undefined,
    ),
  );

export const answers = z
  .array(answerSchema)
  .optional()
  .describe(
    "The answers to the questions that the server asks during this step, used in order. The step fails if an answer is not used, or if a question gets no answer.",
  );

type Answer = z.infer<typeof answerSchema>;

/** The text of a question: an elicitation's message, or the texts of a sampling request. */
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

/** One step's answers. An unused answer and an unanswered question are both unmet expectations. */
export class AnswerScript implements Script {
  private used = 0;

  constructor(
    private readonly list: Answer[],
    private readonly unmet: UnmetExpectation[],
    private readonly defaults: () => ScriptedAnswer,
  ) {}

  answer(question: JsonObject): JsonObject | undefined {
    const next = this.list[this.used];
    const result = next && fits(next.when, question) ? answerTo(question, next) : undefined;
    if (!next || !result) return undefined;
    const problems = [...unaskedKeys(question, next), ...answerProblems(question, next)];
    this.unmet.push(...problems.map((problem) => ({ ...problem, at: ["answer", this.used, ...problem.at] })));
    this.used++;
    return result;
  }

  defaulted(question: JsonObject): void {
    for (const problem of answerProblems(question, this.defaults()))
      this.unmet.push({ ...problem, at: ["answer"], message: `in \`client\`, ${problem.message}` });
  }

  unanswered(question: JsonObject): void {
    const kind = QUESTIONS[`${question.method}`];
    const asked = `the server asked for ${question.method} (${show(wordsOf(objectAt(question, "params")))})`;
    if (this.used < this.list.length) {
      this.unmet.push({
        at: ["answer", this.used],
        kind: "unanswered-question",
        message: `${asked}, which this answer does not match`,
      });
      this.used = this.list.length;
    } else {
      const fix =
        kind === "roots" ? "Set `client.roots`." : "Add an answer to the step's `answer`, or a default to `client`.";
      this.unmet.push({
        at: ["answer"],
        kind: "unanswered-question",
        message: `${asked}, and the step has no answer for it`,
        fix,
      });
    }
  }

  finish(): void {
    const left = this.list.length - this.used;
    if (left > 0)
      this.unmet.push({
        at: ["answer", this.used],
        message: `${count(left, "answer")} went unused: the server never asked`,
      });
  }
}
