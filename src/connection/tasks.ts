import { Deadline } from "../core/deadline.js";
import { NoVerdict, TestFailed } from "../core/errors.js";
import { at, isObject, type JsonObject, partsOf } from "../core/json.js";
import { createdTask } from "../protocol/messages.js";
import { has } from "../protocol/revisions.js";
import type { Connection } from "./connection.js";
import type { Reply } from "./reply.js";
import { describeFailure } from "./reply.js";
import type { CallOptions } from "./requester.js";
import { whenCancelled } from "./requester.js";

const DEFAULT_POLL_MS = 100;
const CANCEL_MS = 1000;
/** The minimum time for a poll. Without it, a slow task would be reported as an unanswered poll at the step's deadline. */
const LAST_POLL_MS = 2000;

/** Calls a tool as a task, in the shape of the connection's era. */
export function startTask(connection: Connection, params: JsonObject, call: CallOptions): Promise<Reply> {
  const { revision, capabilities } = connection.handshake;
  if (!has(revision, "tasks")) throw new TestFailed(`the server speaks ${revision}, which has no tasks`);
  if (!connection.stateless && !at(capabilities, "tasks", "requests", "tools", "call"))
    throw new NoVerdict("the server does not declare that it runs tools as tasks, so no task was asked for", {
      fix: "Call the tool without a task, or have the server declare `capabilities.tasks.requests.tools.call`.",
    });
  return connection.request("tools/call", connection.stateless ? params : { ...params, task: {} }, {
    ...call,
    // Before 2026-07-28, a request for a task may be cancelled only with tasks/cancel.
    cancellation: connection.stateless ? call.cancellation : undefined,
    tasks: true,
  });
}

/** Calls a tool as a task, waits for it, and returns the reply that a plain call would have given. */
export async function runTask(connection: Connection, params: JsonObject, call: CallOptions): Promise<Reply> {
  const id = connection.link.rpc.nextId;
  call.cancellation?.();
  const started = await startTask(connection, params, call);
  const taskId = createdTask(started.result);
  if (taskId === undefined) {
    // In the stateless era the server alone decides whether a call becomes a task.
    if (connection.stateless || !started.result || started.result.isError) return started;
    throw new TestFailed("expected a task, but the server answered at once; check that the tool supports tasks");
  }
  const outcome = await awaitTask(connection, taskId, call);
  if (outcome) return outcome;
  const failure = connection.link.rpc.giveUp({ id, method: "tools/call" }, "task-unfinished", call.deadline.limitMs);
  await connection
    .request("tasks/cancel", { taskId }, { owner: call.owner, deadline: new Deadline(CANCEL_MS) })
    .catch(() => {});
  throw failure;
}

/** Polls a task at the interval that it asks for. Returns `undefined` if it is still running at the deadline. */
export async function awaitTask(connection: Connection, taskId: string, call: CallOptions): Promise<Reply | undefined> {
  const outcome = await pollTask(connection, taskId, call);
  if (!outcome?.cancelled) return outcome;
  const reply = await connection.request("tasks/cancel", { taskId }, { ...call, cancellation: undefined });
  if (!reply.result) throw new TestFailed(`the task was not cancelled: tasks/cancel returns ${describeFailure(reply)}`);
  return outcome;
}

async function pollTask(connection: Connection, taskId: string, call: CallOptions): Promise<Reply | undefined> {
  const cancel = call.cancellation?.();
  const cancelled = whenCancelled(cancel);
  const answered = new Set<string | number>();
  for (;;) {
    const { waitMs, limitMs, signal } = call.deadline;
    const deadline = waitMs < LAST_POLL_MS ? new Deadline(Math.min(limitMs, LAST_POLL_MS), signal) : call.deadline;
    const polled = await connection.request("tasks/get", { taskId }, { ...call, deadline, cancellation: undefined });
    const task = polled.result;
    if (!task)
      throw new TestFailed(
        `the server has lost its task: tasks/get returns ${polled.error?.message ?? polled.http?.status}`,
      );
    if (task.status === "cancelled")
      throw new TestFailed(`the server cancelled the task: ${task.statusMessage ?? "no reason given"}`);
    // In the older shape, the server's questions arrive while tasks/result waits.
    if (!connection.stateless && task.status !== "working") return connection.request("tasks/result", { taskId }, call);
    if (task.status === "completed" && isObject(task.result)) return { result: task.result };
    if (task.status === "failed" && isObject(task.error)) return { error: task.error };
    if (task.status !== "working" && task.status !== "input_required")
      throw new TestFailed(`the task ended with no outcome`);
    const questions = partsOf(task.inputRequests).filter(([key]) => !answered.has(key));
    if (questions.length > 0) {
      for (const [key] of questions) answered.add(key);
      const inputResponses = await connection.answerAll(questions, call);
      const updated = await connection.request("tasks/update", { taskId, inputResponses }, call);
      if (!updated.result) return updated;
    }
    if (call.deadline.passed) return undefined;
    const asked = at(task, connection.stateless ? "pollIntervalMs" : "pollInterval");
    const pauseMs = questions.length === 0 && typeof asked === "number" ? asked : DEFAULT_POLL_MS;
    // The task is polled once more after the signal, since one that has ended by then cannot be cancelled.
    if (cancel?.aborted) return { cancelled: true };
    const pause = new Deadline(Math.max(0, Math.min(pauseMs, limitMs - call.deadline.elapsedMs)), signal);
    await pause.race(cancelled);
  }
}
