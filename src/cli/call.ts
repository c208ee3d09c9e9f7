import type { CallCommand } from "../call/call.js";
import type { WantedCall } from "../call/resolve-call.js";
import { parseArguments } from "../call/typed-arguments.js";
import type { Project } from "../config/project.js";
import type { Layer } from "../config/settings.js";
import { InvalidInput } from "../core/errors.js";
import { openProject } from "../features.js";
import type { Run } from "../runner/run.js";
import { PrestartedServer } from "../server/prestarted-server.js";
import { flagWords, layersOf } from "./flags.js";
import type { CallFlags, Invocation } from "./invocation.js";

/** `wiretrial call`. The server boots while the rules load. stdout gets only the reply. */
export async function callCommand(words: string[], flags: CallFlags, invocation: Invocation): Promise<number> {
  const wanted = wantedCall(words, flags);
  const typed = await layersOf(flags, invocation);
  const project = await openProject(invocation, flags);
  const { over, save } = flags.save === undefined ? { over: typed } : await prepareToSave(flags.save, typed, project);
  const earlyStart = await PrestartedServer.begin(project, [...project.config, ...over], "call");
  try {
    const [{ planServer }, { call }, { Interview }, { execute }, { outputTo, withoutStatusLine }] = await Promise.all([
      import("./server-plan.js"),
      import("../call/call.js"),
      import("../call/interview.js"),
      import("./execute.js"),
      import("./console.js"),
    ]);
    const { resource, prompt, unlisted, json } = flags;
    const again = ["call", ...flagWords({ resource, prompt, unlisted }), ...words];
    const planned = planServer(project, over, again, flags, invocation);
    const plan = { ...planned, earlyStart, rerun: () => planned.rerun(flags.protocol?.[0]) };
    const { env, redactor } = invocation;
    const [stdout, stderr] = [outputTo(invocation.stdout, env), outputTo(invocation.stderr, env)];
    let mistake: InvalidInput | undefined;
    const perform = async (run: Run) => {
      const { input } = invocation.streams();
      const interview = input.isTTY ? new Interview(input, stderr.write, redactor, run.signal) : undefined;
      mistake = await call(run, plan, { wanted, json, stdout, stderr, interview, save }).finally(() =>
        interview?.close(),
      );
    };
    const code = await execute({ command: "call", planned: 1, perform }, plan, flags, {
      ...invocation,
      stdout: withoutStatusLine(invocation.stderr),
    });
    if (mistake) throw mistake;
    return code;
  } finally {
    await earlyStart?.discard();
  }
}

function wantedCall(
  words: string[],
  { resource, prompt, unlisted, save, protocol = [] }: CallFlags,
): WantedCall | undefined {
  if (protocol.length > 1 || protocol.includes("all"))
    throw new InvalidInput({ message: "`call` uses exactly one revision", fix: "Give --protocol one revision." });
  if (resource !== undefined && words.length > 0)
    throw new InvalidInput({ message: "a resource takes no arguments", fix: "Write its whole URI after --resource." });
  if (resource !== undefined) return { kind: "resource", name: resource, typed: [], unlisted };
  if (prompt !== undefined) return { kind: "prompt", name: prompt, typed: parseArguments(words), unlisted };
  const [tool, ...rest] = words;
  if (tool !== undefined) return { kind: "tool", name: tool, typed: parseArguments(rest), unlisted };
  if (save !== undefined)
    throw new InvalidInput({
      message: "--save has no call to save",
      fix: "Name a tool, or give --resource or --prompt.",
    });
  return undefined;
}

async function prepareToSave(
  path: string,
  typed: Layer[],
  project: Project,
): Promise<{ over: Layer[] } & Pick<CallCommand, "save">> {
  const [{ openSaveFile }, { saveCall }] = await Promise.all([
    import("./save-flag.js"),
    import("../call/save-call.js"),
  ]);
  const { file, over } = await openSaveFile(path, typed, project);
  if (file.obstacle) throw new InvalidInput(`--save: ${file.obstacle}`);
  return {
    over,
    save: (call, environment) => `saved as "${saveCall(call, file, typed, environment)}" in ${file.shown}`,
  };
}
