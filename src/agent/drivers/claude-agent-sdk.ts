import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { NoVerdict } from "../../core/errors.js";
import { at, isObject, type Json, type JsonObject, listAt, objectAt, parseJson, textAt } from "../../core/json.js";
import { removeFolder } from "../../environment/workspace.js";
import type { Conversation } from "../conversation.js";
import { parseModel, vendorKeysIn, withoutKeys } from "../models.js";
import { type Driver, type DriverInput, outOfSteps } from "./driver.js";
import { outputOf, runExternalAgent, SERVER_NAME } from "./external-agent.js";

const PACKAGE = "@anthropic-ai/claude-agent-sdk";
const PREFIX = `mcp__${SERVER_NAME}__`;
/** The tool through which the SDK takes a structured answer. */
const OUTPUT_TOOL = "StructuredOutput";
const TOO_LONG = /^(Error: .{0,200}exceeds maximum allowed tokens|<persisted-output>)/s;

/** The script that runs the SDK in a child process, so that whatever the SDK starts is cleaned up like a server's children. */
const HOST = `
import { json } from "node:stream/consumers";
const { query } = await import(process.argv[1]);
for await (const message of query(await json(process.stdin))) console.log(JSON.stringify(message));
`;

/** Finds the SDK's entry file, in the user's project or else next to wiretrial. */
function findSdk(root: string): string {
  for (const from of [join(root, "package.json"), import.meta.url]) {
    try {
      return createRequire(from).resolve(PACKAGE);
    } catch {}
  }
  throw new NoVerdict(`the driver claude-agent-sdk needs its package: npm install --save-dev ${PACKAGE}`);
}

export const claudeAgentSdk: Driver = async (driverInput, conversation) => {
  const { workspace, project } = conversation.attempt.session.environment;
  const command = [process.execPath, "--input-type=module", "--eval", HOST, pathToFileURL(findSdk(project.root)).href];
  const home = join(workspace.folder, "claude");
  const env = {
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "2",
    ...driverInput.env,
    CLAUDE_CONFIG_DIR: home,
  };
  conversation.begin(driverInput.prompt, driverInput.system);
  const reader = new SdkMessageReader(conversation);
  const completion = await runExternalAgent(conversation, {
    launch: (url) => ({ command, cwd: workspace.path, env, input: JSON.stringify(queryOf(driverInput, url)) }),
    onLine: (line) => reader.read(parseJson(line)),
  }).finally(() => removeFolder(home));
  const { result } = reader;
  const fail = (why: string, evidence?: string, fix?: string) =>
    new NoVerdict(`${driverInput.model.name} through the Claude Agent SDK ${why}`, { evidence, fix });
  if (!result) throw fail("ended without a result", completion && outputOf(completion, driverInput));
  if (!reader.connected) throw fail("could not connect to the server");
  const tokens = (...keys: string[]) => keys.reduce((sum, key) => sum + Number(at(result, "usage", key) ?? 0), 0);
  conversation.inputTokens = tokens("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens");
  conversation.outputTokens = tokens("output_tokens");
  if (result.subtype === "error_max_turns") conversation.stopped = outOfSteps(driverInput.options);
  else if (result.subtype === "error_max_structured_output_retries")
    conversation.stopped = "the model gave no answer that matches `output`";
  else if (result.is_error) {
    const status = result.api_error_status ? ` (HTTP ${result.api_error_status})` : "";
    throw fail(
      `gave an error${status}`,
      withoutKeys([result.result ?? [], ...listAt(result, "errors")].flat().join("\n"), vendorKeysIn(env)),
      result.api_error_status === 401 ? "Check ANTHROPIC_API_KEY." : undefined,
    );
  } else
    conversation.conclude(
      result.structured_output === undefined ? `${result.result}` : JSON.stringify(result.structured_output),
    );
};

/** The agent may use the server's tools and those that the test names. Others are denied without a prompt. No settings are read. */
function queryOf({ model, prompt, system, output, options }: DriverInput, url: string): JsonObject {
  return {
    prompt,
    options: {
      model: parseModel(model.model).id,
      systemPrompt: system,
      maxTurns: options.maxSteps,
      outputFormat: output && { type: "json_schema", schema: output },
      mcpServers: { [SERVER_NAME]: { type: "http", url, alwaysLoad: true } },
      // `Bash(ls:*)` allows a part of the tool `Bash`.
      tools: [...new Set(options.tools.map((rule) => rule.replace(/\(.*/s, "")))],
      allowedTools: [`${PREFIX}*`, ...options.tools],
      permissionMode: "dontAsk",
      settingSources: [],
      strictMcpConfig: true,
      persistSession: false,
      verbatimPrompts: true,
    },
  };
}

/** Reads the SDK's messages, to record everything that does not go through the bridge. */
class SdkMessageReader {
  result?: JsonObject;
  connected = true;
  private offered: Json[] = [];
  private readonly asked = new Map<Json | undefined, string>();

  constructor(private readonly conversation: Conversation) {}

  read(message: Json | undefined): void {
    if (!isObject(message)) return;
    if (message.type === "result") this.result = message;
    else if (message.type === "system" && message.subtype === "init") {
      this.offered = listAt(message, "tools");
      this.connected = listAt(message, "mcp_servers").every((server) => at(server, "status") !== "failed");
    } else if (message.type === "assistant" && message.error === undefined)
      for (const block of listAt(message, "message", "content")) this.block(objectAt(block));
    else if (message.type === "user")
      for (const block of listAt(message, "message", "content")) this.resultOf(objectAt(block));
  }

  private resultOf({ tool_use_id: id, content }: JsonObject): void {
    const [tool, text] = [this.asked.get(id), textAt(content) ?? textAt(content, 0, "text") ?? ""];
    if (tool && TOO_LONG.test(text))
      this.conversation.withhold(tool, "The result is too long, so the SDK did not give it to the model.");
  }

  private block({ type, text, thinking, id, name, input = {} }: JsonObject): void {
    const { conversation } = this;
    if (type === "text" && text) conversation.say("reply", `${text}`);
    else if (type === "thinking" && thinking) conversation.say("reasoning", `${thinking}`);
    else if (type !== "tool_use" || typeof name !== "string" || name === OUTPUT_TOOL) return;
    else if (!this.offered.includes(name))
      conversation.refuse(name.replace(PREFIX, ""), input, "No such tool is available.");
    else if (!name.startsWith(PREFIX)) conversation.recordDriverTool(name, input);
    else this.asked.set(id, name.slice(PREFIX.length));
  }
}
