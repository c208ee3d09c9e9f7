import * as z from "zod";
import { jsonObject, word } from "../../config/schema-parts.js";
import type { CallOptions } from "../../connection/requester.js";
import { runTask } from "../../connection/tasks.js";
import type { JsonObject } from "../../core/json.js";
import { type Observation, observeContent } from "../../expectations/observation.js";
import { answers } from "../answer-script.js";
import { checkListed, unlisted } from "../check-listed.js";
import type { ShownCall } from "../open-view.js";
import { type Attempt, defineStep } from "../step.js";
import { askServer } from "./ask-server.js";

const shape = {
  tool: word.describe("Calls the tool with this name."),
  arguments: jsonObject.optional().describe("The tool's arguments."),
  answer: answers,
  task: z
    .boolean()
    .optional()
    .describe(
      "Runs the call as a task, and waits for the task's result. In revision 2026-07-28, the server may still answer at once. In earlier revisions, the test is errored if the server does not declare tasks. Default: `false`.",
    ),
  view: z
    .boolean()
    .optional()
    .describe(
      "Renders the result in the tool's MCP Apps view. `text` is then the text that the user sees. Default: `false`.",
    ),
  unlisted,
};

export const toolStep = defineStep({
  key: "tool",
  uses: "reply",
  shape,
  describe: (fields) => ({ subject: fields.tool, arguments: fields.arguments ?? {} }),
  run: (fields, attempt) => callTool(fields, attempt, fields.view ? observeView : undefined),
});

type ShowResult = (call: ShownCall, attempt: Attempt) => Promise<Observation>;

const observeView: ShowResult = async (call, attempt) => (await import("../open-view.js")).observeView(call, attempt);

/** `show` gets the result if there is one, also an error result, as a host's view does. */
export async function callTool(
  { tool, arguments: args = {}, answer, task, unlisted }: z.output<z.ZodObject<typeof shape>>,
  attempt: Attempt,
  show?: ShowResult,
): Promise<Observation> {
  const { connection } = attempt;
  const [method, params] = ["tools/call", { name: tool, arguments: args }];
  const send = (call: CallOptions) =>
    task ? runTask(connection, params, call) : connection.request(method, params, call);
  let result: JsonObject | undefined;
  const observation = await checkListed({ method, params, unlisted }, attempt, async () => {
    const reply = await askServer(answer, attempt, send);
    result = reply.result;
    return observeContent(reply);
  });
  if (!show || !result || observation.unlisted || observation.unknownArguments) return observation;
  return show({ ...params, result, observation }, attempt);
}
