import * as z from "zod";
import { observeData } from "../observation.js";
import { flawless, scalar, word } from "../schema-parts.js";
import { defineStep } from "../step.js";

const question = z
  .strictObject({
    prompt: word.optional().describe("The prompt whose argument is completed."),
    template: word.optional().describe("The resource template whose argument is completed."),
    argument: word.describe("The argument's name."),
    value: scalar.optional().describe("What has been typed so far."),
    context: z.record(z.string(), z.string()).optional().describe("The arguments that already have a value."),
  })
  .superRefine(
    flawless(({ prompt, template }) => (!prompt === !template ? "give either prompt or template" : undefined)),
  );

export const completeStep = defineStep({
  key: "complete",
  uses: "reply",
  shape: { complete: question.describe("Asks for completions of an argument.") },
  describe: ({ complete }) => ({ subject: "completion/complete", sent: complete }),
  async run({ complete: { prompt, template, argument, value = "", context } }, { connection, call }) {
    const ref = prompt ? { type: "ref/prompt", name: prompt } : { type: "ref/resource", uri: template };
    const params = { ref, argument: { name: argument, value: `${value}` }, context: context && { arguments: context } };
    const reply = await connection.request("completion/complete", params, call);
    return observeData(reply, reply.result?.completion);
  },
});
