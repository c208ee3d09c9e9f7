import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Project } from "../config/project.js";
import type { Layer } from "../config/settings.js";
import type { EnvVars } from "../config/variables.js";
import { commandLine } from "../core/command-line.js";
import { EXIT_CODES, InvalidInput } from "../core/errors.js";
import { keepAlive } from "../core/keep-alive.js";
import { isMarker } from "../environment/child-process-group.js";
import { describeFileError } from "../environment/file-error.js";
import { prepareOutFolder } from "../environment/out-folder.js";
import { openProject } from "../features.js";
import type { RecordOptions } from "../record/record.js";
import { inert } from "../report/paint.js";
import type { Run } from "../runner/run.js";
import { PrestartedServer } from "../server/prestarted-server.js";
import type { ServerPlan } from "../server/session.js";
import { layersOf } from "./flags.js";
import type { Invocation, RecordFlags } from "./invocation.js";

/** The bytes that the folders of a run and a workspace need. */
const ROOM_TO_START = 2 ** 15;
const MAX_NESTING = 8;

/** `wiretrial record`. The server boots while the rules load. Over stdio, stdout belongs to the server, so all that we print goes to stderr. */
export async function recordCommand(flags: RecordFlags, invocation: Invocation): Promise<number> {
  const { stderr, redactor } = invocation;
  const say = (line: string) => void stderr.write(`wiretrial: ${inert(redactor.text(line))}\n`);
  const passOn = (line: string) => void stderr.write(`${redactor.text(line)}\n`);
  if (flags.protocol)
    throw new InvalidInput({
      message: "--protocol has no effect, since the client chooses the revision",
      fix: "Remove --protocol.",
    });
  refuseEndlessNesting(invocation.env);
  const typed = await layersOf(flags, invocation);
  const project = await openProject(invocation, flags);
  const { over, createSaver } =
    flags.save === undefined ? { over: typed } : await prepareToSave(flags.save, typed, project, say);
  const clients = flags.listen ?? invocation.streams();
  const isStdio = typeof clients !== "number";
  // The user sees at once why an HTTP proxy does not start, but a host would only lose its server.
  const canRecord = !isStdio || findOutFolder(project, say);
  const earlyStart =
    isStdio && canRecord ? await PrestartedServer.begin(project, [...project.config, ...over], "record") : undefined;
  try {
    const [{ planServer }, { passThrough, record }, { execute }, { withoutStatusLine }] = await Promise.all([
      import("./server-plan.js"),
      import("../record/record.js"),
      import("./execute.js"),
      import("./console.js"),
    ]);
    // The same command would not repeat the conversation, so findings get no rerun line.
    const plan = { ...planServer(project, over, ["record"], flags, invocation), rerun: undefined, earlyStart };
    requireFittingTransport(flags, plan);
    const stop = invocation.interruption(isStdio && !clients.input.isTTY);
    if (isStdio && !canRecord) {
      if (plan.settings.server.package) throw new InvalidInput("there is no room to install the package");
      say("nothing is recorded, but the conversation goes on");
      await keepAlive(() => passThrough(plan, { ...clients, stop }, passOn));
      return EXIT_CODES.errored;
    }
    const perform = (run: Run) => record(run, plan, { clients, stop, say, passOn, createSaver });
    const stdout = withoutStatusLine(isStdio ? stderr : invocation.stdout);
    const interruption = () => new AbortController().signal;
    return await execute({ command: "record", planned: 1, perform }, plan, flags, {
      ...invocation,
      stdout,
      interruption,
    });
  } finally {
    await earlyStart?.discard();
  }
}

async function prepareToSave(
  path: string,
  typed: Layer[],
  project: Project,
  say: RecordOptions["say"],
): Promise<{ over: Layer[] } & Pick<RecordOptions, "createSaver">> {
  const [{ openSaveFile }, { ConversationSaver }] = await Promise.all([
    import("./save-flag.js"),
    import("../record/conversation-saver.js"),
  ]);
  const { file, over } = await openSaveFile(path, typed, project);
  // A file that cannot be written is no reason to leave a host without its server. The saver says what is lost.
  return { over, createSaver: (environment) => new ConversationSaver(file, typed, environment, say) };
}

/** Each process that we start gets one more marker in its environment. */
function refuseEndlessNesting(env: EnvVars): void {
  if (Object.keys(env).filter(isMarker).length < MAX_NESTING) return;
  throw new InvalidInput({
    message: "the server's command starts `wiretrial record` again, without end",
    fix: "Give the real server's command after --.",
  });
}

function requireFittingTransport({ listen }: RecordFlags, { settings }: ServerPlan): void {
  const isHttp = settings.server.url !== undefined;
  if (isHttp && listen === undefined)
    throw new InvalidInput({
      message: "an HTTP server needs --listen",
      fix: "Give it a port, as in --listen 8080, and point the client there.",
    });
  if (!isHttp && listen !== undefined)
    throw new InvalidInput({
      message: "--listen is for an HTTP server, and this one speaks stdio",
      fix: "Give its --url, or leave --listen out and let the host start this command.",
    });
}

/** Hosts often start a server in a folder that cannot be written to, such as `/`. The log then goes to a temporary folder. */
function findOutFolder(project: Project, say: RecordOptions["say"]): boolean {
  try {
    requireRoom(project.out);
    return true;
  } catch (error) {
    say(describeFileError(error));
  }
  try {
    project.out = requireRoom(mkdtempSync(join(tmpdir(), "wiretrial-")));
    say(`to see this run, use ${commandLine(["wiretrial", "report", "--out", project.out])}`);
    return true;
  } catch {
    return false;
  }
}

/** On a full disk, a folder of earlier runs is still there, and only a write shows the trouble. */
function requireRoom(out: string): string {
  const trial = join(prepareOutFolder(out), `.trial-${process.pid}`);
  try {
    writeFileSync(trial, Buffer.alloc(ROOM_TO_START));
  } catch (error) {
    throw new InvalidInput(`cannot write to ${out}: ${describeFileError(error)}`);
  } finally {
    rmSync(trial, { force: true });
  }
  return out;
}
