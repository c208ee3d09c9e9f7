import { textAt } from "../../core/json.js";
import { answers } from "../answers.js";
import { observeContent, observeData } from "../observation.js";
import { jsonObject, word } from "../schema-parts.js";
import { defineStep } from "../step.js";
import { askServer } from "./ask-server.js";
import { unlisted, whyUnlisted } from "./tool.js";

export const WITH_CONTENT = ["tools/call", "tasks/result", "resources/read", "prompts/get"];

export const requestStep = defineStep({
  key: "request",
  uses: "reply",
  shape: {
    request: word.describe("Sends a request with this method."),
    params: jsonObject.optional().describe("The request's parameters."),
    answer: answers,
    unlisted,
  },
  describe: ({ request, params }) => ({ subject: request, sent: params }),
  async run({ request: method, params, answer, unlisted }, attempt) {
    const { connection } = attempt;
    const tool = method === "tools/call" ? textAt(params, "name") : undefined;
    const missing = tool === undefined || unlisted ? undefined : await whyUnlisted(tool, attempt);
    const reply = await askServer(answer, attempt, (call) =>
      method === "subscriptions/listen" && connection.stateless
        ? connection.subscriptions.listen(params ?? {}, call)
        : connection.request(method, params, call),
    );
    const observation = WITH_CONTENT.includes(method) ? observeContent(reply) : observeData(reply);
    return { ...observation, unlisted: missing };
  },
});
