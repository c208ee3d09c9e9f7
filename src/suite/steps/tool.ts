import * as z from "zod";
import { runTask } from "../../connection/tasks.js";
import { nearest } from "../../core/nearest.js";
import { answers } from "../answers.js";
import { observeContent } from "../observation.js";
import { jsonObject, word } from "../schema-parts.js";
import { type Attempt, defineStep } from "../step.js";
import { askServer } from "./ask-server.js";

export const unlisted = z.boolean().optional().describe("The tool is not in the server's list, on purpose.");

export const toolStep = defineStep({
  key: "tool",
  uses: "reply",
  shape: {
    tool: word.describe("Calls this tool."),
    arguments: jsonObject.optional().describe("The tool's arguments."),
    answer: answers,
    task: z.boolean().optional().describe("Runs the call as a task, and awaits its result."),
    unlisted,
  },
  describe: (fields) => ({ subject: fields.tool, sent: fields.arguments ?? {} }),
  async run({ tool, arguments: args = {}, answer, task, unlisted }, attempt) {
    const { connection } = attempt;
    const params = { name: tool, arguments: args };
    const missing = await whyUnlisted(tool, attempt);
    const reply = await askServer(answer, attempt, (call) =>
      task ? runTask(connection, params, call) : connection.request("tools/call", params, call),
    );
    return { ...observeContent(reply), unlisted: unlisted ? undefined : missing };
  },
});

/** Says so if the server does not list a tool. One may have been added unannounced, so the list is fetched again. */
export async function whyUnlisted(
  tool: string,
  { connection, call, step, session }: Attempt,
): Promise<string | undefined> {
  if ((await connection.tools(call)).has(tool)) return undefined;
  // A server may hide a tool, or the whole list, from a caller who may not use it.
  const tools = await (step.as ? await session.server.connection() : connection).tools(call, true);
  return tools.has(tool) ? undefined : `The server lists no tool "${tool}". ${nearest(tool, tools.keys())}`.trim();
}
