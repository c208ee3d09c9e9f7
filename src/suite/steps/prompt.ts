import { partsOf } from "../../core/json.js";
import { asText } from "../../core/text.js";
import { answers } from "../answers.js";
import { observeContent } from "../observation.js";
import { jsonObject, word } from "../schema-parts.js";
import { defineStep } from "../step.js";
import { askServer } from "./ask-server.js";

export const promptStep = defineStep({
  key: "prompt",
  uses: "reply",
  shape: {
    prompt: word.describe("Gets this prompt."),
    arguments: jsonObject.optional().describe("The prompt's arguments. MCP carries them as text."),
    answer: answers,
  },
  describe: (fields) => ({ subject: fields.prompt, sent: fields.arguments }),
  async run({ prompt: name, arguments: given = {}, answer }, attempt) {
    const params = { name, arguments: Object.fromEntries(partsOf(given).map(([key, value]) => [key, asText(value)])) };
    return observeContent(
      await askServer(answer, attempt, (call) => attempt.connection.request("prompts/get", params, call)),
    );
  },
});
