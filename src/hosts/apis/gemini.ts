import { at, listAt, partsOf } from "../../core/json.js";
import { asText } from "../../core/text.js";
import { LAST_WORDS, type ModelApi, seenTool } from "./model-api.js";

const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 };

/** Google's `streamGenerateContent`. */
export const geminiApi: ModelApi = {
  path: /:streamGenerateContent$/,
  toolsOf: (request) =>
    listAt(request, "tools")
      .flatMap((group) => listAt(group, "functionDeclarations"))
      .map((tool) => seenTool(tool, at(tool, "parameters") ? "parameters" : "parametersJsonSchema")),
  resultOf(request) {
    const turn = listAt(request, "contents").findLast((each) =>
      listAt(each, "parts").some((part) => at(part, "functionResponse")),
    );
    const parts = listAt(turn, "parts").flatMap((part) => [part, ...listAt(part, "functionResponse", "parts")]);
    const values = parts.flatMap((part) =>
      partsOf(at(part, "functionResponse", "response")).map(([, value]) => asText(value)),
    );
    return {
      text: values.length > 0 ? values.join("\n") : "{}",
      images: parts.filter((part) => at(part, "inlineData")).length,
    };
  },
  stream(call) {
    const part = call ? { functionCall: { id: call.id, name: call.name, args: call.input } } : { text: LAST_WORDS };
    return [
      [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP", index: 0 }], usageMetadata }],
    ];
  },
};
