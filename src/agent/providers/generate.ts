import { APICallError, generateText, jsonSchema, type ModelMessage, Output } from "ai";
import type { Deadline } from "../../core/deadline.js";
import { formatDuration } from "../../core/duration.js";
import { NoVerdict } from "../../core/errors.js";
import { isObject, type Json, type JsonObject, partsOf } from "../../core/json.js";
import type { Endpoint } from "../models.js";
import { APIS, type OfferedTool } from "./apis.js";
import { explain, pauseAfter } from "./failures.js";
import type { OutputFormat } from "./output-format.js";

// The library's warnings would go to the terminal unredacted.
globalThis.AI_SDK_LOG_WARNINGS ??= false;

export interface ModelRequest {
  system?: string;
  messages: ModelMessage[];
  tools?: OfferedTool[];
  format?: OutputFormat;
  temperature?: number;
}

/** Generates one turn of a model. Any failure throws `NoVerdict`. */
export async function generate(endpoint: Endpoint, request: ModelRequest, deadline: Deadline) {
  const { name } = endpoint.model;
  const call = await libraryCallOf(endpoint, request);
  for (let tries = 1; ; tries++) {
    const exchange = new AbortController();
    const work = generateText({ ...call, maxRetries: 0, abortSignal: exchange.signal }).then(
      (turn) => ({ turn }),
      (error: unknown) => ({ error }),
    );
    const outcome = await deadline.race(work).finally(() => exchange.abort());
    if (!outcome)
      throw new NoVerdict(`${name} did not answer within ${formatDuration(deadline.limitMs)}`, {
        fix: "Raise the step's `timeout`, which is for the whole conversation.",
      });
    if ("turn" in outcome && outcome.turn.finishReason === "content-filter")
      throw new NoVerdict(`${name} was stopped by its provider (${outcome.turn.rawFinishReason ?? "refusal"})`, {
        fix: "Reword the prompt.",
      });
    // A gateway that has already sent status 200 can report an upstream failure only as this finish reason.
    if ("turn" in outcome && outcome.turn.rawFinishReason !== "error") return outcome.turn;
    const error = "turn" in outcome ? failureIn(outcome.turn.response.body, endpoint.url) : outcome.error;
    const pause = pauseAfter(error, tries);
    if (pause === undefined || deadline.elapsedMs + pause >= deadline.limitMs) throw explain(endpoint, error, tries);
    await deadline.pause(pause);
  }
}

async function libraryCallOf(endpoint: Endpoint, { tools = [], format, ...request }: ModelRequest) {
  const api = APIS[endpoint.api];
  // The entry's options go into the request itself, since the library would silently drop any that it does not know.
  const fields = merged(api.fields?.(tools), endpoint.model.options ?? {});
  const model = await api.connect(endpoint, (url, init) =>
    fetch(url, { ...init, body: JSON.stringify(merged(JSON.parse(`${init?.body}`), fields)) }),
  );
  const toolEntries = tools.map(({ name, description, inputSchema }) => [
    name,
    { description, inputSchema: jsonSchema(inputSchema), strict: api.strictTools },
  ]);
  return {
    ...request,
    model,
    tools: Object.fromEntries(toolEntries),
    providerOptions: api.providerOptions?.(format),
    // The answer stays text, since one that does not fit must fail the run, and not the request.
    output: format && {
      ...Output.text(),
      responseFormat: Promise.resolve({ type: "json" as const, schema: format.schema }),
    },
  };
}

/** Merges maps at every depth. Any other value replaces the one in `base`. */
function merged(base: Json | undefined, over: Json): Json {
  if (!isObject(base) || !isObject(over)) return over;
  const parts: JsonObject = Object.fromEntries(partsOf(over).map(([key, part]) => [key, merged(base[key], part)]));
  return { ...base, ...parts };
}

function failureIn(body: unknown, url: string): APICallError {
  return new APICallError({
    message: "",
    url,
    requestBodyValues: {},
    statusCode: 502,
    responseBody: JSON.stringify(body),
  });
}
