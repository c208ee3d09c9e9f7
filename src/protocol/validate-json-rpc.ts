import { at, isObject, type JsonObject } from "../core/json.js";
import { show } from "../core/text.js";
import { kindOf } from "./messages.js";

const KEYS = {
  request: ["jsonrpc", "id", "method", "params"],
  notification: ["jsonrpc", "method", "params"],
  response: ["jsonrpc", "id", "result", "error"],
};

/** Says why a message is not valid JSON-RPC 2.0 as MCP uses it. Returns `undefined` if it is valid. */
export function envelopeProblem(message: JsonObject): string | undefined {
  const kind = kindOf(message);
  const { jsonrpc, id, method, params, result, error } = message;
  if (jsonrpc !== "2.0") return `"jsonrpc" must be "2.0", got ${show(jsonrpc)}`;
  // The official clients drop a message with any other key, and then wait for ever.
  const extra = Object.keys(message).find((key) => !KEYS[kind].includes(key));
  if (extra !== undefined) return `a ${kind} cannot have the key ${show(extra)}`;
  if (kind === "response") {
    if (result !== undefined && error !== undefined)
      return `it has both "result" and "error"; leave one out, even if null`;
    if (error === undefined) return isObject(result) ? undefined : `"result" must be an object, got ${show(result)}`;
    if (!Number.isInteger(at(error, "code"))) return `"error.code" must be an integer, in ${show(error)}`;
    return typeof at(error, "message") === "string" ? undefined : `"error.message" must be text, in ${show(error)}`;
  }
  if (typeof method !== "string") return `"method" must be text, got ${show(method)}`;
  if (params !== undefined && !isObject(params)) return `"params" must be an object, got ${show(params)}`;
  if (kind === "request" && typeof id !== "string" && !Number.isInteger(id)) {
    return `"id" must be text or an integer, or be left out of a notification; got ${show(id)}`;
  }
  return undefined;
}
