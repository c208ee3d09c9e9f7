import * as z from "zod";
import { refineWith, scalar, word } from "../../config/schema-parts.js";
import { observeData } from "../../expectations/observation.js";
import { checkListed, unlisted } from "../check-listed.js";
import { defineStep } from "../step.js";

const question = z
  .strictObject({
    prompt: word.optional().describe("The prompt that has the argument. Give either `prompt` or `template`."),
    template: word.optional().describe("The resource template that has the argument."),
    argument: word.describe("The name of the argument to complete."),
    value: scalar.optional().describe("The text that the user has typed so far. Default: empty text."),
    context: z
      .record(z.string(), z.string())
      .optional()
      .describe("The values of the other arguments that are already filled in."),
  })
  .superRefine(
    refineWith(({ prompt, template }) => (!prompt === !template ? "give either prompt or template" : undefined)),
  );

export const completeStep = defineStep({
  key: "complete",
  uses: "reply",
  shape: {
    complete: question.describe(
      "Asks the server to complete an argument of a prompt or a resource template. `data` is the completion.",
    ),
    unlisted,
  },
  describe: ({ complete }) => ({ subject: "completion/complete", arguments: complete }),
  run({ complete: { prompt, template, argument, value = "", context }, unlisted }, attempt) {
    const method = "completion/complete";
    const ref = prompt ? { type: "ref/prompt", name: prompt } : { type: "ref/resource", uri: template };
    const params = { ref, argument: { name: argument, value: `${value}` }, context: context && { arguments: context } };
    return checkListed({ method, params, unlisted }, attempt, async () => {
      const reply = await attempt.connection.request(method, params, attempt.call);
      return observeData(reply, reply.result?.completion);
    });
  },
});
