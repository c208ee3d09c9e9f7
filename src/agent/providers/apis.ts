import type { LanguageModel } from "ai";
import type { JsonObject } from "../../core/json.js";
import type { Endpoint } from "../models.js";
import type { OutputFormat } from "./output-format.js";

export interface OfferedTool {
  name: string;
  description?: string;
  inputSchema: JsonObject;
}

/** What one model API does differently from the others. */
interface Api {
  /** Returns a model object. Given a model's name as a string, the library would use a third party's gateway. */
  connect(endpoint: Endpoint, fetch: typeof globalThis.fetch): Promise<LanguageModel>;
  /** Settings of the library, by its own names. */
  providerOptions?(format?: OutputFormat): Record<string, JsonObject>;
  /** Fields of the request that replace those which the library writes. */
  fields?(tools: OfferedTool[]): JsonObject;
  /** The value of each tool's `strict`, where leaving it out does not mean false. */
  strictTools?: false;
  takesImageResults: boolean;
  /**
   * When a request may carry a format for the answer.
   * - `without tools`: some models refuse a format beside tools.
   * - `as last resort`: some endpoints refuse any format, and on others a format keeps the model from calling tools.
   */
  takesFormat: "always" | "without tools" | "as last resort";
}

/** For an endpoint that needs no key. Given none, the libraries would send the vendor's key from `process.env`. */
const NO_KEY = "none";

export const APIS: Record<Endpoint["api"], Api> = {
  responses: {
    async connect({ id, url, key }, fetch) {
      const { createOpenAI } = await import("@ai-sdk/openai");
      return createOpenAI({ baseURL: url, apiKey: key?.value ?? NO_KEY, fetch }).responses(id);
    },
    // With `store: false`, OpenAI keeps no conversation, and the library sends the model's reasoning back in each request.
    providerOptions: (format) => ({ openai: { store: false, strictJsonSchema: format?.strict } }),
    // In strict mode, a model must fill in every optional argument.
    strictTools: false,
    takesImageResults: true,
    takesFormat: "always",
  },
  chat: {
    async connect({ id, url, key }, fetch) {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      // The library keeps Gemini's thought signatures under the provider's name, but sends back only those under "google".
      const name = "google";
      return createOpenAICompatible({ name, baseURL: url, apiKey: key?.value, supportsStructuredOutputs: true, fetch })(
        id,
      );
    },
    providerOptions: (format) => ({ openaiCompatible: { strictJsonSchema: format?.strict } }),
    takesImageResults: false,
    takesFormat: "as last resort",
  },
  anthropic: {
    async connect({ id, url, key }, fetch) {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      const access =
        key?.variable === "ANTHROPIC_AUTH_TOKEN" ? { authToken: key.value } : { apiKey: key?.value ?? NO_KEY };
      return createAnthropic({ baseURL: `${url}/v1`, ...access, fetch })(id);
    },
    // The library's other mode adds a tool of its own, and forces the model to call a tool in every turn.
    providerOptions: () => ({ anthropic: { structuredOutputMode: "outputFormat" } }),
    takesImageResults: true,
    takesFormat: "always",
  },
  google: {
    async connect({ id, url, key }, fetch) {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return createGoogleGenerativeAI({ baseURL: `${url}/v1beta`, apiKey: key?.value ?? NO_KEY, fetch })(id);
    },
    // The library would turn each schema into OpenAPI's subset, and leave out keywords such as `minimum` and `default`.
    fields(tools) {
      const functionDeclarations = tools.map(({ inputSchema, ...tool }) => ({
        ...tool,
        parametersJsonSchema: inputSchema,
      }));
      return tools.length > 0 ? { tools: [{ functionDeclarations }] } : {};
    },
    takesImageResults: true,
    takesFormat: "without tools",
  },
};
