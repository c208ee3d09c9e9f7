import { at, type JsonObject, listAt } from "../../core/json.js";
import { LAST_WORDS, type ModelApi, type StreamEvent, seenContent, seenTool } from "./model-api.js";

const event = (data: JsonObject): StreamEvent => [data, `${data.type}`];
const usage = { input_tokens: 1, output_tokens: 1 };

/** Anthropic's Messages API. */
export const anthropicApi: ModelApi = {
  path: /\/v1\/messages$/,
  toolsOf: (request) => listAt(request, "tools").map((tool) => seenTool(tool, "input_schema")),
  resultOf(request, { id }) {
    const blocks = listAt(request, "messages").flatMap((message) => listAt(message, "content"));
    return seenContent(
      at(
        blocks.find((block) => at(block, "tool_use_id") === id),
        "content",
      ),
      "image",
    );
  },
  stream: (call) =>
    [
      {
        type: "message_start",
        message: { id: `msg_${call?.id}`, type: "message", role: "assistant", model: "scripted", content: [], usage },
      },
      {
        type: "content_block_start",
        index: 0,
        content_block: call
          ? { type: "tool_use", id: call.id, name: call.name, input: {} }
          : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: call
          ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
          : { type: "text_delta", text: LAST_WORDS },
      },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ].map(event),
};
