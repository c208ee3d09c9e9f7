import { APICallError, UnsupportedFunctionalityError } from "ai";
import { NoVerdict } from "../../core/errors.js";
import { listAt, parseJson, textAt } from "../../core/json.js";
import { clip, count, messageOf } from "../../core/text.js";
import { type Endpoint, withoutKeys } from "../models.js";

// As the vendors advise and their SDKs do: two retries, after half a second and then after one second.
const MAX_TRIES = 3;
const FIRST_PAUSE_MS = 500;

/** These errors also come as 429, but retrying does not help. The last is Google's quota for a day. */
const OUT_OF_QUOTA = /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit|"quotaId": *"\w*PerDay/;
const TOO_LONG = /context[_ ](length|size|window)|prompt is too long|input token count.*exceeds/i;
/** Google refuses a key with status 400. */
const BAD_KEY = /API_KEY_INVALID/;
/** The names of the fields in which the APIs take a format for the answer. */
const FORMAT_FIELD = /response_?(format|schema|mime)|text\.format|output_config|json_schema/i;

/** How long to wait before another try, if one can help. */
export function pauseAfter(error: unknown, tries: number): number | undefined {
  if (tries >= MAX_TRIES || !APICallError.isInstance(error)) return undefined;
  const body = bodyOf(error);
  const {
    "x-should-retry": advice,
    "retry-after-ms": ms = "",
    "retry-after": after = "",
  } = error.responseHeaders ?? {};
  if (OUT_OF_QUOTA.test(body) || (advice === undefined ? !error.isRetryable : advice === "false")) return undefined;
  // Google gives the seconds in the body, as "37s".
  const delays = listAt(parseJson(body), "error", "details").map((each) => textAt(each, "retryDelay") ?? "");
  const asked = [
    Number.parseFloat(ms),
    ...[after, ...delays].map((seconds) => Number.parseFloat(seconds) * 1000),
    Date.parse(after) - Date.now(),
  ];
  return asked.find((each) => each >= 0) ?? FIRST_PAUSE_MS * 2 ** (tries - 1) * (1 - Math.random() / 4);
}

/** Says why a model gave no turn, and which setting to check. */
export function explain(endpoint: Endpoint, error: unknown, tries: number): NoVerdict {
  const [cause, fix] = causeOf(endpoint, error);
  const said = APICallError.isInstance(error) ? `${error.url}: ${bodyOf(error)}` : messageOf(error);
  return new NoVerdict(`${endpoint.model.name} ${cause}${tries > 1 ? `, in ${count(tries, "try", "tries")}` : ""}`, {
    fix,
    evidence: clip(withoutKeys(said, endpoint.key ? [endpoint.key.value] : []), 1000),
  });
}

/** For an error inside a reply of status 200, OpenAI's library has no text, and puts the provider's words in `message`. */
function bodyOf({ responseBody, message }: APICallError): string {
  return (typeof responseBody === "string" && responseBody.trim()) || message;
}

function causeOf({ model, api, urlSetting, key }: Endpoint, error: unknown): [cause: string, fix: string] {
  if (UnsupportedFunctionalityError.isInstance(error))
    return ["cannot be sent this conversation", "If a tool's definition is at fault, `wiretrial check` names it."];
  const unreadable = `Check that ${urlSetting} names an endpoint of that vendor's API.`;
  if (!APICallError.isInstance(error)) return ["gave an answer that cannot be read", unreadable];
  const [status, body] = [error.statusCode, bodyOf(error)];
  if (status === undefined) return ["cannot be reached", `Check ${urlSetting} and the network.`];
  if (status < 300) return ["gave an answer that cannot be read", unreadable];
  if (status === 401 || status === 403 || BAD_KEY.test(body))
    return key
      ? [`refuses the key (HTTP ${status})`, `Check ${key.variable}.`]
      : [`needs a key (HTTP ${status})`, "Set the model's `apiKeyEnv` to the name of the variable that holds the key."];
  if (status === 402 || OUT_OF_QUOTA.test(body))
    return [`is out of credit or quota (HTTP ${status})`, "Check the account's billing and limits."];
  if (status === 429) return ["is rate limited (HTTP 429)", "Try again later, or with --workers 1."];
  if (status >= 500) return [`is not available (HTTP ${status})`, "Try again later."];
  if (status === 413 || TOO_LONG.test(body))
    return ["has no room for the conversation", "The tools' definitions or a result are too long for this model."];
  if (api === "chat" && body.includes("/v1/responses"))
    return [`needs the Responses API (HTTP ${status})`, "Set `api: responses` in the model's entry."];
  if (status === 404 || body.includes("model_not_found"))
    return [
      `is not found (HTTP ${status})`,
      `The model may be retired or misspelt: check the provider's list of models. Otherwise check ${urlSetting}.`,
    ];
  if (model.structuredOutput !== false && FORMAT_FIELD.test(body))
    return [`refuses structured output (HTTP ${status})`, "Set `structuredOutput: false` in the model's entry."];
  return [
    `refuses the request (HTTP ${status})`,
    `Check the model's ${model.options ? "`options`" : "name"} and ${urlSetting}. If a tool's definition is at fault, \`wiretrial check\` names it.`,
  ];
}
