import type { ModelEntry } from "../config/agent-settings.js";
import { hasVariables } from "../config/variable-syntax.js";
import type { EnvVars } from "../config/variables.js";
import { NoVerdict } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { REDACTED } from "../core/redactor.js";
import { escapeRegExp, show } from "../core/text.js";

/** An entry of `models` or `judge`, with its variables filled in. */
export interface Model extends ModelEntry {
  name: string;
}

/** The variables have the same meaning as in each vendor's own SDK. Of the keys, the first that is set is used. */
const VENDORS = {
  openai: { keyVariables: ["OPENAI_API_KEY"], urlVariable: "OPENAI_BASE_URL", url: "https://api.openai.com/v1" },
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    urlVariable: "ANTHROPIC_BASE_URL",
    url: "https://api.anthropic.com",
  },
  google: {
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    url: "https://generativelanguage.googleapis.com",
  },
};

type Vendor = keyof typeof VENDORS;

export const HOW_TO_NAME =
  "A model is openai:NAME, anthropic:NAME or google:NAME, with a NAME from that vendor's list.";

/** OpenAI itself, also at a regional address such as eu.api.openai.com. */
const OPENAI_HOST = /(^|\.)api\.openai\.com$/;

/** The other ways in which the Claude Agent SDK gets access to a model. */
const SDK_ACCESS = /^CLAUDE_CODE_(OAUTH_TOKEN|USE_(BEDROCK|VERTEX|FOUNDRY))$/;

/** Only the vendors' names are prefixes: `llama3:8b` is one name. */
export function parseModel(model: string, usual: Vendor = "openai"): { vendor: Vendor; id: string } {
  const [, vendor = usual, id = ""] = /^(?:(openai|anthropic|google):)?(.*)$/s.exec(model) ?? [];
  return { vendor: vendor as Vendor, id };
}

/** Where and how a model is called. */
export interface Endpoint {
  model: Model;
  api: "responses" | "chat" | "anthropic" | "google";
  /** The model's name in the API. */
  id: string;
  url: string;
  /** The setting or variable through which the user chooses `url`. */
  urlSetting: string;
  key?: { variable: string; value: string };
}

/** Throws `NoVerdict` if the model's key is missing, or its address is no URL. */
export function endpointOf(model: Model, env: EnvVars): Endpoint {
  const { vendor, id } = parseModel(model.model);
  const { urlVariable, url: usual } = VENDORS[vendor];
  const urlSetting = model.baseUrl === undefined ? urlVariable : `the \`baseUrl\` of ${model.name}`;
  const url = (model.baseUrl ?? (env[urlVariable]?.trim() || usual)).replace(/\/+$/, "");
  if (hasVariables(url))
    throw new NoVerdict(`${urlSetting} has a variable with no value: ${url}`, {
      fix: "Only `vars` and the environment can fill it in.",
    });
  const { protocol = "", hostname = "" } = URL.parse(url) ?? {};
  if (!/^https?:/.test(protocol))
    throw new NoVerdict(`${urlSetting} must start with http:// or https://, but is ${show(url)}`);
  // OpenAI's current models refuse tools on Chat Completions, which is all that many other endpoints have.
  const api = vendor === "openai" ? (model.api ?? (OPENAI_HOST.test(hostname) ? "responses" : "chat")) : vendor;
  return { model, api, id, url, urlSetting, key: keyOf(model, vendor, env) };
}

/** A vendor's key is never sent to an entry's own `baseUrl`, unless the entry names it. */
function keyOf({ name, baseUrl, apiKeyEnv }: Model, vendor: Vendor, env: EnvVars): Endpoint["key"] {
  if (baseUrl !== undefined && !apiKeyEnv) return undefined;
  const variables = apiKeyEnv ? [apiKeyEnv] : VENDORS[vendor].keyVariables;
  for (const variable of variables) {
    const value = env[variable];
    if (value) return { variable, value };
  }
  throw new NoVerdict(`${name} needs ${variables[0]}, which is not set`, {
    fix: `Set it, or put it in .env. For an endpoint that checks no key, ${
      apiKeyEnv ? "leave out `apiKeyEnv`" : `set ${VENDORS[vendor].urlVariable} and give any value`
    }.`,
  });
}

/** What can be checked before a run. The vendor's URL variable cannot, since `env` may fill it in for each run. */
export function requireAccess(model: Model, env: EnvVars): void {
  if (model.baseUrl === undefined) keyOf(model, parseModel(model.model).vendor, env);
  else endpointOf(model, env);
}

export function requireSdkAccess(model: Model, env: EnvVars): void {
  if (!Object.entries(env).some(([name, value]) => value && SDK_ACCESS.test(name))) keyOf(model, "anthropic", env);
}

/** What a recording depends on in an entry, apart from its name. The address and key may differ between machines. */
export function recordedPartOf({ name, model, options, structuredOutput }: Model): JsonObject | undefined {
  const part = {
    ...(model !== name && { model }),
    ...(options && { options }),
    ...(structuredOutput === false && { structuredOutput }),
  };
  return Object.keys(part).length > 0 ? part : undefined;
}

/** The keys of all vendors that are set. */
export function vendorKeysIn(env: EnvVars): string[] {
  return Object.values(VENDORS).flatMap(({ keyVariables }) => keyVariables.flatMap((name) => env[name] || []));
}

/** Redacts API keys, since a provider may quote a key that was too short for the redactor to recognize. */
export function withoutKeys(text: string, keys: string[]): string {
  return keys.reduce(
    (rest, key) => rest.replace(new RegExp(`(?<!\\w)${escapeRegExp(key)}(?!\\w)`, "g"), REDACTED),
    text,
  );
}
