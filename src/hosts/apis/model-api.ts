import { at, type Json, type JsonObject, listAt, textAt } from "../../core/json.js";

/** A tool as the model is shown it. */
export interface SeenTool {
  name: string;
  description: string;
  /** Absent if the host describes the arguments in `description` alone. */
  schema?: Json;
}

/** A tool's result as the model is shown it. */
export interface SeenResult {
  text: string;
  images: number;
}

export interface ToolCall {
  id: string;
  name: string;
  /** A string for a tool that takes free text. */
  input: Json;
}

/** An event of a response stream, with its name if the API gives it one. */
export type StreamEvent = [data: Json, name?: string];

/** The wire format of one model API. */
export interface ModelApi {
  /** Matches the path to which a turn is sent. */
  path: RegExp;
  /** Empty for a side request, such as one for a title. */
  toolsOf(request: JsonObject): SeenTool[];
  /** What the host says came of a call, in the request that follows it. */
  resultOf(request: JsonObject, call: ToolCall): SeenResult;
  /** The stream in which the model calls a tool or, without one, says that it is done. */
  stream(call?: ToolCall): StreamEvent[];
}

export const LAST_WORDS = "Done.";

export const seenTool = (tool: Json | undefined, schemaKey: string): SeenTool => ({
  name: textAt(tool, "name") ?? "",
  description: textAt(tool, "description") ?? "",
  schema: at(tool, schemaKey),
});

/** Reads content that is either a string or a list of typed parts. */
export function seenContent(content: Json | undefined, imageType: string): SeenResult {
  if (typeof content === "string") return { text: content, images: 0 };
  const parts = listAt(content);
  return {
    text: parts.flatMap((part) => textAt(part, "text") ?? []).join("\n"),
    images: parts.filter((part) => at(part, "type") === imageType).length,
  };
}
