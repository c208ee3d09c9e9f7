import type { AssistantModelMessage, ModelMessage, ToolResultPart } from "ai";
import type { Reply } from "../../connection/reply.js";
import { type Json, type JsonObject, listAt, objectAt, textAt } from "../../core/json.js";
import { jsonIn, outputFailures } from "../model-answer.js";
import { endpointOf } from "../models.js";
import { APIS, type OfferedTool } from "../providers/apis.js";
import { generate, type ModelRequest } from "../providers/generate.js";
import { outputFormatOf } from "../providers/output-format.js";
import { textOf } from "../tool-result-view.js";
import { type Driver, joined, outOfSteps, outputInstruction } from "./driver.js";

const LONGEST_NAME = 64;

/** The built-in tool loop. The `ai` library generates one turn at a time, and the tool calls go through our connection. */
export const builtin: Driver = async ({ model, prompt, output, options, env, ...driverInput }, conversation) => {
  const { connection, deadline } = conversation.attempt;
  const endpoint = endpointOf(model, env);
  const { takesFormat, takesImageResults } = APIS[endpoint.api];
  const format = output && outputFormatOf(output, model);
  const instruction = outputInstruction(output);
  const system = joined(driverInput.system, connection.handshake.instructions, instruction) || undefined;
  const messages: ModelMessage[] = [{ role: "user", content: prompt }];

  /** Adds the model's next turn to the conversation, and returns the calls to make. */
  const takeTurn = async (request: Pick<ModelRequest, "tools" | "format">) => {
    const turn = await generate(endpoint, { ...request, system, messages, temperature: options.temperature }, deadline);
    conversation.countTokens(turn.usage);
    if (turn.reasoningText) conversation.say("reasoning", turn.reasoningText);
    if (turn.finishReason === "length") conversation.stopped = "the model's turn was cut off at its token limit";
    if (turn.finishReason === "error") conversation.stopped = `the model's turn ended with ${turn.rawFinishReason}`;
    const calls = conversation.stopped ? [] : turn.toolCalls;
    if (turn.text || calls.length === 0) conversation.say("reply", turn.text);
    messages.push(...turn.response.messages.filter((each) => each.role === "assistant").map(withoutBlankText));
    return calls;
  };

  conversation.begin(prompt, system);
  for (let step = 0; ; step++) {
    if (step === options.maxSteps) {
      conversation.stopped = outOfSteps(options);
      return;
    }
    const { tools, names } = offeredTools(await conversation.tools());
    const calls = await takeTurn({ tools, format: takesFormat === "always" ? format : undefined });
    if (calls.length === 0) break;
    const results: ToolResultPart[] = [];
    for (const { toolCallId, toolName, input } of calls) {
      const reply = await conversation.call(names.get(toolName) ?? toolName, input as Json);
      results.push({ type: "tool-result", toolCallId, toolName, output: outputOf(reply, takesImageResults) });
    }
    messages.push({ role: "tool", content: results });
  }

  // Where the format could not go with the tools, an answer that does not fit is asked for again, with the format alone.
  if (!format || !instruction || takesFormat === "always" || conversation.stopped) return;
  if (outputFailures(output, { data: jsonIn(conversation.answer) }).length === 0) return;
  conversation.note({ role: "prompt", value: instruction });
  messages.push({ role: "user", content: instruction });
  await takeTurn({ format });
};

/** Anthropic refuses blank text, even its model's own. A part with provider data, such as a signature, must go back whole. */
function withoutBlankText(message: AssistantModelMessage): AssistantModelMessage {
  if (typeof message.content === "string") return message;
  const content = message.content.filter((part) => part.type !== "text" || part.text.trim() || part.providerOptions);
  return { ...message, content };
}

/** Model APIs allow fewer tool names than MCP, so names are adapted, as hosts do. `names` maps them back to the originals. */
function offeredTools(listed: Map<string, JsonObject>): { tools: OfferedTool[]; names: Map<string, string> } {
  const names = new Map<string, string>();
  const tools = [...listed].map(([name, tool], index) => {
    const plain = name
      .replace(/[^\w-]/g, "_")
      .replace(/^[\d-]/, "_$&")
      .slice(0, LONGEST_NAME);
    const taken = plain !== name && (listed.has(plain) || names.has(plain));
    const offered = taken ? `${plain.slice(0, LONGEST_NAME - 6)}_${index}` : plain;
    names.set(offered, name);
    return { name: offered, description: textAt(tool, "description"), inputSchema: objectAt(tool, "inputSchema") };
  });
  return { tools, names };
}

/** A blank result is put into words, since Anthropic refuses blank content. */
function outputOf(reply: Reply, withImages: boolean): ToolResultPart["output"] {
  const text = textOf(reply);
  const isBlank = text.trim() === "";
  if (!reply.result || reply.result.isError === true)
    return { type: "error-text", value: isBlank ? "The tool failed, and gave no message." : text };
  const images = listAt(reply.result, "content").flatMap((block) => {
    const [data, mediaType = ""] = [textAt(block, "data"), textAt(block, "mimeType")];
    return withImages && data && /^image\/(png|jpeg|gif|webp)$/.test(mediaType)
      ? { type: "image-data" as const, data, mediaType }
      : [];
  });
  const value = isBlank ? "The tool gave no content." : text;
  return images.length === 0
    ? { type: "text", value }
    : { type: "content", value: [{ type: "text", text: value }, ...images] };
}
