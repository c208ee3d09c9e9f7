import { at, type Json, listAt } from "../../core/json.js";
import { LAST_WORDS, type ModelApi, type StreamEvent, seenContent, seenTool } from "./model-api.js";

const chunk = (delta: Json, finish: string | null = null): StreamEvent => [
  { id: "scripted", object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason: finish }] },
];

/** OpenAI's Chat Completions, which most other providers speak too. */
export const chatCompletionsApi: ModelApi = {
  path: /\/chat\/completions$/,
  toolsOf: (request) => listAt(request, "tools").map((tool) => seenTool(at(tool, "function"), "parameters")),
  resultOf(request, { id }) {
    const messages = listAt(request, "messages");
    // A tool's message cannot hold an image, so that follows in a message of the user.
    const [result, ...later] = messages
      .slice(messages.findLastIndex((message) => at(message, "tool_call_id") === id))
      .map((message) => seenContent(at(message, "content"), "image_url"));
    return { text: result?.text ?? "", images: later.reduce((sum, { images }) => sum + images, 0) };
  },
  stream(call) {
    const calls = call && [
      { index: 0, id: call.id, type: "function", function: { name: call.name, arguments: JSON.stringify(call.input) } },
    ];
    return [
      chunk(calls ? { role: "assistant", tool_calls: calls } : { role: "assistant", content: LAST_WORDS }),
      chunk({}, call ? "tool_calls" : "stop"),
      ["[DONE]"],
    ];
  },
};
