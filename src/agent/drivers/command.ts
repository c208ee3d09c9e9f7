import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Command, wordsOf } from "../../config/split-command.js";
import { namesIn } from "../../config/variable-syntax.js";
import { Variables } from "../../config/variables.js";
import { describeExit } from "../../core/describe-exit.js";
import { NoVerdict } from "../../core/errors.js";
import { type Driver, joined, outputInstruction } from "./driver.js";
import { outputOf, runExternalAgent, SERVER_NAME } from "./external-agent.js";

/** Any agent that takes a prompt and an MCP config file, and prints its answer. */
export function commandDriver(command: Command): Driver {
  return async ({ model, system, output, options, env, ...driverInput }, conversation) => {
    const { session, variables } = conversation.attempt;
    const { environment } = session;
    const prompt = joined(system, driverInput.prompt, outputInstruction(output));
    const mcpConfig = join(environment.workspace.folder, "mcp.json");
    const named = namesIn(command, variables.vars);
    const words = [
      ...wordsOf(command),
      ...["prompt", "mcpConfig"].flatMap((name) => (named.includes(name) ? [] : `\${${name}}`)),
    ];
    await environment.prepare(words);
    // Passed as captures, so that a `${` in the prompt is not filled in.
    const captures = new Map([
      ...variables.bindings.captures,
      ...Object.entries({ prompt, mcpConfig, model: model.model }),
    ]);
    const own = new Variables({ ...variables.bindings, captures }, variables.vars);
    const filled = environment.locate(
      words.map((word) => own.text(word)),
      options.folder,
    );
    conversation.begin(prompt);
    const completion = await runExternalAgent(conversation, {
      maxCalls: options.maxSteps,
      launch(url) {
        writeFileSync(mcpConfig, JSON.stringify({ mcpServers: { [SERVER_NAME]: { type: "http", url } } }), {
          mode: 0o600,
        });
        return { command: filled, cwd: environment.workspace.path, env };
      },
    }).finally(() => rmSync(mcpConfig, { force: true }));
    if (!completion)
      conversation.stopped = `the agent had not answered after ${options.maxSteps} calls (agent.maxSteps)`;
    else if (completion.exit.code === 0) conversation.conclude(completion.stdout.trim());
    else
      throw new NoVerdict(`the agent ${describeExit(completion.exit)}`, {
        evidence: outputOf({ stderr: completion.stderr || completion.stdout }, { env }),
      });
  };
}
