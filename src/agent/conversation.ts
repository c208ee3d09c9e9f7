import { DEFAULT_TIMEOUT } from "../config/settings.js";
import type { Reply } from "../connection/reply.js";
import type { CallOptions } from "../connection/requester.js";
import { callFor } from "../connection/requester.js";
import { runTask } from "../connection/tasks.js";
import type { Turn } from "../core/agent-events.js";
import { TestFailed } from "../core/errors.js";
import type { StepRequest } from "../core/finding.js";
import { at, isObject, type Json, type JsonObject, partsOf } from "../core/json.js";
import { asText, shortList, show } from "../core/text.js";
import { markErrors } from "../expectations/judge.js";
import { observeContent } from "../expectations/observation.js";
import { waitForDelay } from "../server/session.js";
import type { Attempt } from "../steps/step.js";
import type { Entry } from "./recording-file.js";
import { textOf, viewOf } from "./tool-result-view.js";

/** The parts of a tool's definition on which a recording depends. */
const DEFINING = ["title", "description", "inputSchema", "outputSchema", "annotations"];

/** An entry as it happened: not yet redacted, and with its tools in full. */
export type RawEntry =
  | Exclude<Entry, { result: unknown }>
  | { call: string; arguments: Json; result: JsonObject; tools?: JsonObject; withheld?: string };

/** One conversation in progress. Every driver, and a replay, reaches the server through it. */
export class Conversation {
  readonly turns: RawEntry[] = [];
  /** What `expect.calls` sees. */
  readonly calls: JsonObject[] = [];
  inputTokens = 0;
  outputTokens = 0;
  /** Why the model never answered. */
  stopped?: string;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly attempt: Attempt,
    readonly note: (turn: Turn) => void,
  ) {}

  get answer(): string {
    return this.turns.findLast((turn) => "reply" in turn)?.reply ?? "";
  }

  tools(): Promise<Map<string, JsonObject>> {
    return this.attempt.connection.tools(this.callOf({ subject: "tools/list" }));
  }

  /** The server's instructions and tool definitions, as a model sees them. */
  async offered(): Promise<JsonObject> {
    const tools = [...(await this.tools())].map(([name, tool]) => [
      name,
      Object.fromEntries(partsOf(tool).filter(([key]) => DEFINING.includes(`${key}`))),
    ]);
    return { instructions: this.attempt.connection.handshake.instructions, tools: Object.fromEntries(tools) };
  }

  begin(prompt: string, system?: string): void {
    if (system) this.note({ role: "system", value: system });
    this.note({ role: "prompt", value: prompt });
  }

  say(role: "reply" | "reasoning", text: string): void {
    this.turns.push(role === "reply" ? { reply: text } : { reasoning: text });
    this.note({ role, value: text });
  }

  countTokens({ inputTokens = 0, outputTokens = 0 }: { inputTokens?: number; outputTokens?: number }): void {
    this.inputTokens += inputTokens;
    this.outputTokens += outputTokens;
  }

  /** Adds a text as the final reply, unless it already is the last turn. */
  conclude(text: string): void {
    const last = this.turns.at(-1);
    if (!last || !("reply" in last) || last.reply !== text) this.say("reply", text);
  }

  recordDriverTool(tool: string, args: Json): void {
    this.turns.push({ own: tool, arguments: args });
    this.note({ role: "call", tool: `${tool} (the driver's own)`, value: args });
  }

  /** Records that the driver gave the model the error `why` instead of the tool's last result. */
  withhold(tool: string, why: string): void {
    const turn = this.turns.findLast((each) => "result" in each && each.call === tool);
    Object.assign(turn ?? {}, { withheld: why });
    Object.assign(this.calls.findLast((call) => call.tool === tool) ?? {}, {
      isError: true,
      text: why,
      data: undefined,
    });
    this.note({ role: "result", tool, value: why, isError: true });
  }

  /** Calls run one at a time, so that in a replay each call finds the server in the same state. */
  call(tool: string, args: Json): Promise<Reply> {
    const reply = this.queue.then(() => this.send(tool, args));
    this.queue = reply;
    return reply;
  }

  /** Waits for the calls that a driver left unanswered. */
  async settled(): Promise<void> {
    await this.queue;
  }

  /** A call that cannot be sent goes back to the model as an error. */
  refuse(tool: string, args: Json, why: string): Reply {
    this.note({ role: "call", tool, value: args });
    this.turns.push({ call: tool, arguments: args, refused: why });
    return this.recordResult(tool, args, { result: { content: [{ type: "text", text: why }], isError: true } });
  }

  private async send(tool: string, args: Json): Promise<Reply> {
    const {
      connection,
      session,
      test: { faults },
    } = this.attempt;
    const tools = await this.tools();
    const definition = tools.get(tool);
    if (!definition)
      return this.refuse(
        tool,
        args,
        `There is no tool ${show(tool)}. The tools are: ${shortList([...tools.keys()], 100)}.`,
      );
    if (!isObject(args))
      return this.refuse(tool, args, `The arguments must be a JSON object, but are: ${asText(args)}`);
    this.note({ role: "call", tool, value: args });
    const before = await this.offered();

    const known = faults.length;
    await waitForDelay(this.attempt, this.attempt.deadline.signal);
    const [params, call] = [{ name: tool, arguments: args }, this.callOf({ subject: tool, arguments: args })];
    const asTask = at(definition, "execution", "taskSupport") === "required";
    // `during` assigns this call the faults that name no request, such as a backend request that no stub matches.
    const reply = await session.scope.during(call.owner, () =>
      asTask ? runTask(connection, params, call) : connection.request("tools/call", params, call),
    );
    session.lastRequestAt = performance.now();
    const after = await this.offered();
    const changed = JSON.stringify(after) !== JSON.stringify(before);
    this.turns.push({ call: tool, arguments: args, result: viewOf(reply), tools: changed ? after : undefined });
    this.recordResult(tool, args, reply);
    // The test has failed, so do not pay for more turns of the model.
    if (faults.length > known) throw new TestFailed("a rule found an error");
    return reply;
  }

  private recordResult(tool: string, args: Json, reply: Reply): Reply {
    const { text, data, error } = markErrors(observeContent(reply), this.attempt);
    const isError = error !== undefined;
    this.calls.push({ tool, arguments: args, isError, text, data });
    this.note({ role: "result", tool, value: textOf(reply), isError });
    return reply;
  }

  /** Each request has its own timeout, so that the server is never blamed for the time that the model took. */
  private callOf(request: StepRequest): CallOptions {
    const { variables, settings, call } = this.attempt;
    const owner = { ...call.owner, step: () => ({ ...call.owner.step?.(), request }) };
    return callFor(owner, variables.duration(settings.timeout ?? DEFAULT_TIMEOUT));
  }
}
