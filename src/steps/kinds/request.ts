import { jsonObject, word } from "../../config/schema-parts.js";
import type { CallOptions } from "../../connection/requester.js";
import { observeContent, observeData } from "../../expectations/observation.js";
import { answers } from "../answer-script.js";
import { checkListed, unlisted } from "../check-listed.js";
import { defineStep } from "../step.js";
import { askServer } from "./ask-server.js";

export const WITH_CONTENT = ["tools/call", "tasks/result", "resources/read", "prompts/get"];

export const requestStep = defineStep({
  key: "request",
  uses: "reply",
  shape: {
    request: word.describe(
      "Sends a JSON-RPC request with this method. It can be any method, including one that only your server has.",
    ),
    params: jsonObject.optional().describe("The request's parameters."),
    answer: answers,
    unlisted,
  },
  describe: ({ request, params }) => ({ subject: request, arguments: params }),
  run({ request: method, params, answer, unlisted }, attempt) {
    const { connection } = attempt;
    const send = (call: CallOptions) =>
      method === "subscriptions/listen" && connection.stateless
        ? connection.subscriptions.listen(params ?? {}, call)
        : connection.request(method, params, call);
    const observe = WITH_CONTENT.includes(method) ? observeContent : observeData;
    return checkListed({ method, params, unlisted }, attempt, () => askServer(answer, attempt, send).then(observe));
  },
});
