import type { Reply } from "../connection/reply.js";
import type { WireEvent } from "../core/events.js";
import { at, isObject, type Json, type JsonObject, listAt, objectAt, partsOf, textAt } from "../core/json.js";
import { matchesTemplate } from "../core/uri-template.js";
import { observeContent } from "../expectations/observation.js";
import type { FinishedCall } from "../init/call-step.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { keyOfItem } from "../protocol/contract.js";
import { createdTask, kindOf, LIST_NAMES, LISTS, type ListName, META } from "../protocol/messages.js";
import { schemaOfPrompt, unknownArguments } from "../protocol/unknown-arguments.js";

const KINDS = new Map<Json | undefined, FinishedCall["kind"]>([
  ["tools/call", "tool"],
  ["resources/read", "resource"],
  ["prompts/get", "prompt"],
]);

/** A call that has no final reply yet. */
interface OpenCall extends Omit<FinishedCall, "observation"> {
  /** In the stateless era, the server's questions by their keys. */
  asked: JsonObject;
}

/** A finished call, and the schema that the server lists for its arguments. */
export interface RecordedCall extends FinishedCall {
  inputSchema?: Json;
}

/** Joins the messages of a conversation into calls: with their questions, their repeats with input, and their tasks. */
export class CallCollector {
  /** What the client has told the server. A replay must tell it the same. */
  readonly client: { name?: string; revision?: string; roots?: Json[] } = {};
  private readonly listed = new Map<ListName, Map<string | undefined, JsonObject>>(
    LIST_NAMES.map((list) => [list, new Map()]),
  );
  private readonly byTask = new Map<string | undefined, OpenCall>();
  /** The calls that the client has to repeat with its answers, by what they ask for. */
  private readonly awaitingInput = new Map<string, OpenCall>();

  constructor(private readonly onCall: (call: RecordedCall) => void) {}

  /** Returns the function that takes the events of one more connection. */
  connection(): (event: WireEvent) => void {
    const requests = new Map<Json | undefined, { message: JsonObject; call?: OpenCall }>();
    const questions = new Map<Json | undefined, { question: JsonObject; call?: OpenCall }>();
    return (event) => {
      if (event.type === "refused") requests.delete(event.id);
      if (event.type !== "message") return;
      const { message, status } = event;
      const { id, result, error } = message;
      const kind = kindOf(message);
      if (event.direction === "sent" && kind === "request") requests.set(id, { message, call: this.sent(message) });
      else if (message.method === "notifications/cancelled" && event.direction === "sent")
        requests.delete(at(message, "params", "requestId"));
      else if (kind === "request") {
        // A question does not name its call, so it is taken to be about the newest one.
        const call = [...requests.values()].findLast((each) => each.call)?.call ?? [...this.byTask.values()].at(-1);
        questions.set(id, { question: message, call });
      } else if (kind === "response" && event.direction === "sent") {
        const asked = questions.get(id);
        if (asked && questions.delete(id) && isObject(result)) this.answered(asked.call, asked.question, result);
      } else if (kind === "response") {
        const request = requests.get(id);
        // With another status, it was the client's sign-in or session that was refused, and not its call.
        if (!request || !requests.delete(id) || ![undefined, 400, 404].includes(status)) return;
        this.replied(request.message, request.call, isObject(error) ? { error } : { result: objectAt(result) });
      }
    };
  }

  /** Returns the call that a request begins or goes on with. */
  private sent({ method, params }: JsonObject): OpenCall | undefined {
    this.client.name ??= textAt(params, "clientInfo", "name") ?? textAt(params, "_meta", META.clientInfo, "name");
    const kind = KINDS.get(method);
    const call = kind ? this.begin(kind, objectAt(params)) : this.byTask.get(textAt(params, "taskId"));
    for (const [key, result] of partsOf(at(params, "inputResponses"))) {
      const question = at(call?.asked, key);
      if (isObject(question) && isObject(result)) this.answered(call, question, result);
    }
    return call;
  }

  private begin(kind: FinishedCall["kind"], params: JsonObject): OpenCall | undefined {
    const name = textAt(params, kind === "resource" ? "uri" : "name");
    if (!name) return undefined;
    this.client.revision = textAt(params, "_meta", META.version) ?? this.client.revision;
    const call = {
      kind,
      name,
      arguments: kind === "resource" ? undefined : objectAt(params, "arguments"),
      answered: [],
      asked: {},
    };
    const isRepeat = (params.inputResponses ?? params.requestState) !== undefined;
    return (isRepeat && this.awaitingInput.get(identityOf(call))) || call;
  }

  private answered(call: OpenCall | undefined, question: JsonObject, result: JsonObject): void {
    if (question.method === "roots/list") this.client.roots = listAt(result, "roots");
    else call?.answered.push({ question, result });
  }

  private replied({ method, params }: JsonObject, call: OpenCall | undefined, reply: Reply): void {
    const { result } = reply;
    if (method === "initialize") this.client.revision = textAt(result, "protocolVersion");
    const list = LIST_NAMES.find((each) => LISTS[each].method === method);
    if (list)
      for (const item of listAt(result, LISTS[list].key).filter(isObject))
        this.listed.get(list)?.set(keyOfItem(list, item), item);
    if (!call) return;
    Object.assign(call.asked, objectAt(result, "inputRequests"));
    if (KINDS.has(method)) {
      const taskId = createdTask(result);
      if (result?.resultType === "input_required") this.awaitingInput.set(identityOf(call), call);
      else if (taskId !== undefined) this.byTask.set(taskId, { ...call, task: true });
      else this.finish(call, reply);
      return;
    }
    const outcome = method === "tasks/result" ? reply : method === "tasks/get" && outcomeOfTask(result);
    const isOver = outcome || method === "tasks/cancel";
    if (isOver && this.byTask.delete(textAt(params, "taskId")) && outcome) this.finish(call, outcome);
  }

  private finish({ asked, ...call }: OpenCall, reply: Reply): void {
    this.awaitingInput.delete(identityOf(call));
    const observation = observeContent(reply);
    const definition = this.definitionOf(call);
    const inputSchema = definition && (call.kind === "prompt" ? schemaOfPrompt(definition) : definition.inputSchema);
    const unlisted = definition
      ? unknownArguments(inputSchema, call.arguments).length > 0
      : observation.error !== undefined;
    this.onCall({ ...call, unlisted, inputSchema, observation });
  }

  private definitionOf({ kind, name }: Pick<FinishedCall, "kind" | "name">): JsonObject | undefined {
    const templates = kind === "resource" ? [...(this.listed.get("templates") ?? [])] : [];
    return (
      this.listed.get(`${kind}s`)?.get(name) ??
      templates.find(([template = ""]) => matchesTemplate(template, name))?.[1]
    );
  }
}

const identityOf = (call: Pick<FinishedCall, "kind" | "name" | "arguments">) =>
  `${call.kind} ${call.name} ${canonicalJson(call.arguments)}`;

/** In the stateless era, a task that has ended carries its reply. */
function outcomeOfTask(task: JsonObject | undefined): Reply | undefined {
  if (task?.status === "completed" && isObject(task.result)) return { result: task.result };
  return task?.status === "failed" && isObject(task.error) ? { error: task.error } : undefined;
}
