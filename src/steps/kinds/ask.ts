import { jsonObject, refineWith, word } from "../../config/schema-parts.js";
import { schemaErrors } from "../../config/validate-expectation.js";
import { clip } from "../../core/text.js";
import type { Ask } from "../step.js";
import { defineStep, type Step } from "../step.js";
import { SLOW_TIMEOUT } from "./run.js";

export const askStep = defineStep({
  key: "ask",
  uses: "server",
  timeout: SLOW_TIMEOUT,
  shape: {
    ask: word.describe(
      "Sends this prompt and the server's tools to a model, in a new conversation. `text` is the model's final answer, and `data` is that answer parsed as JSON. The step cannot be used in `parallel`, set-up or teardown.",
    ),
    output: jsonObject
      .superRefine(refineWith(schemaErrors))
      .optional()
      .describe("A JSON Schema. The model is asked to answer with JSON that matches it, and any other answer fails."),
  },
  describe: ({ ask }) => ({ subject: clip(ask, 200) }),
  run: ({ ask, output }, attempt) => (attempt.ask as Ask)(ask, output, attempt),
});

export const isAsk = ({ kind }: Step) => kind.key === askStep.key;
