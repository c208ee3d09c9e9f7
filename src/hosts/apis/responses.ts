import { at, type JsonObject, listAt } from "../../core/json.js";
import { LAST_WORDS, type ModelApi, seenContent, seenTool, type ToolCall } from "./model-api.js";

const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

function itemOf(call: ToolCall | undefined): JsonObject {
  if (!call) return { type: "message", role: "assistant", content: [{ type: "output_text", text: LAST_WORDS }] };
  const { id, name, input } = call;
  return typeof input === "string"
    ? { type: "custom_tool_call", call_id: id, name, input }
    : { type: "function_call", call_id: id, name, arguments: JSON.stringify(input) };
}

/** OpenAI's Responses API. Tools may also come as an item of the input, and inside a namespace. */
export const responsesApi: ModelApi = {
  path: /\/responses$/,
  toolsOf: (request) =>
    [request, ...listAt(request, "input")]
      .flatMap((holder) => listAt(holder, "tools"))
      .flatMap((tool) => (at(tool, "type") === "namespace" ? listAt(tool, "tools") : [tool]))
      .map((tool) => seenTool(tool, "parameters")),
  resultOf(request, { id }) {
    const item = listAt(request, "input").findLast((each) => at(each, "call_id") === id);
    return seenContent(at(item, "output"), "input_image");
  },
  stream: (call) =>
    [
      { type: "response.created", response: { id: `resp_${call?.id}` } },
      { type: "response.output_item.done", output_index: 0, item: itemOf(call) },
      { type: "response.completed", response: { id: `resp_${call?.id}`, usage } },
    ].map((data) => [data, data.type]),
};
