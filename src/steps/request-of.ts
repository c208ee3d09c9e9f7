import { type Json, type JsonObject, objectAt } from "../core/json.js";
import { LISTS, type ListName } from "../protocol/messages.js";
import type { StepKind } from "./step.js";
import type { AttemptResult } from "./test-context.js";

export interface RpcRequest {
  method: string;
  params: JsonObject;
}

const FIXED_METHODS: Record<string, string> = {
  complete: "completion/complete",
  subscribe: "resources/subscribe",
  unsubscribe: "resources/unsubscribe",
};

/** The request that a step sent, if its outcome is a reply. `params` has at least the name of the item. */
export function requestOf({ step: { kind }, fields, observation }: AttemptResult): RpcRequest | undefined {
  return observation.cancelled ? undefined : requestOfStep(kind, fields);
}

export function requestOfStep(kind: StepKind, fields: JsonObject): RpcRequest | undefined {
  const value = fields[kind.key] as Json;
  switch (kind.key) {
    case "tool":
      return { method: "tools/call", params: { name: value, arguments: fields.arguments } };
    case "prompt":
      return { method: "prompts/get", params: { name: value, arguments: fields.arguments } };
    case "resource":
      return { method: "resources/read", params: { uri: value } };
    case "list":
      return { method: LISTS[value as ListName].method, params: {} };
    case "request":
      return { method: `${value}`, params: objectAt(fields, "params") };
    default: {
      const method = FIXED_METHODS[kind.key];
      return method === undefined ? undefined : { method, params: {} };
    }
  }
}
