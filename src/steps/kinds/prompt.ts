import { jsonObject, word } from "../../config/schema-parts.js";
import type { CallOptions } from "../../connection/requester.js";
import { partsOf } from "../../core/json.js";
import { asText } from "../../core/text.js";
import { observeContent } from "../../expectations/observation.js";
import { answers } from "../answer-script.js";
import { checkListed, unlisted } from "../check-listed.js";
import { defineStep } from "../step.js";
import { askServer } from "./ask-server.js";

export const promptStep = defineStep({
  key: "prompt",
  uses: "reply",
  shape: {
    prompt: word.describe("Gets the prompt with this name."),
    arguments: jsonObject
      .optional()
      .describe(
        "The prompt's arguments, which MCP sends as text. Without this key, the request has no `arguments` field.",
      ),
    answer: answers,
    unlisted,
  },
  describe: (fields) => ({ subject: fields.prompt, arguments: fields.arguments }),
  run({ prompt: name, arguments: given, answer, unlisted }, attempt) {
    const method = "prompts/get";
    const params = {
      name,
      arguments: given && Object.fromEntries(partsOf(given).map(([key, value]) => [key, asText(value)])),
    };
    const send = (call: CallOptions) => attempt.connection.request(method, params, call);
    return checkListed({ method, params, unlisted }, attempt, () =>
      askServer(answer, attempt, send).then(observeContent),
    );
  },
});
