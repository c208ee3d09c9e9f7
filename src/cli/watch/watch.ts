import { relative } from "node:path";
import { isatty } from "node:tty";
import { EXIT_CODES } from "../../core/errors.js";
import { shortList } from "../../core/text.js";
import { inert, painter, type Style } from "../../report/paint.js";
import { outputTo } from "../console.js";
import type { Invocation, RunFlags } from "../invocation.js";
import { targetsOf } from "../reporters.js";
import { FileChanges } from "./file-changes.js";
import { RedirectedOutputDetector } from "./redirected-output-detector.js";
import { SelfTriggerFilter } from "./self-trigger-filter.js";
import { UnresolvedSuites } from "./unresolved-suites.js";
import { startWatchRun, type WatchRunRequest } from "./watch-run.js";
import { WatchedFiles } from "./watched-files.js";

/** `run --watch`: one run after another, never two at once, until it is interrupted. */
export async function watchCommand(
  paths: string[],
  flags: RunFlags,
  { argv, cwd, env, stdout, stderr }: Invocation,
): Promise<number> {
  const watched = new WatchedFiles(paths, flags, { cwd, env });
  const besideTests = targetsOf(flags, cwd, watched.out).some(({ name, file }) => name === "terminal" && !file);
  const output = outputTo(besideTests ? stdout : stderr, env);
  const say = (text: string, style: Style = "cyan") => output.write(`\n${painter(output.color)(style, inert(text))}\n`);
  const named = (files: string[]) =>
    shortList(
      files.map((file) => relative(cwd, file)),
      3,
    );
  const own = new RedirectedOutputDetector();
  const changes = await FileChanges.begin(watched, own);
  const unresolved = new UnresolvedSuites(watched, cwd);
  const selfTriggers = new SelfTriggerFilter((path) => watched.isInput(path));
  let watchRun: ReturnType<typeof startWatchRun> | undefined;
  let [stopped, asked] = [false, false];

  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      stopped = true;
      watchRun?.interrupt();
      changes.onChange();
    });
  }
  if (isatty(0)) {
    process.stdin
      .on("error", () => {})
      .on("data", () => {
        asked = true;
        changes.onChange();
      });
  }

  /** Waits for a reason to run. */
  async function nextRequest(): Promise<WatchRunRequest | undefined> {
    let { causes, suspects } = selfTriggers.duringRun(await changes.take());
    if (suspects.length > 0)
      say(
        `${named(suspects)} changed during this run too, so it does not trigger another run. If it is written by the run, add it to .gitignore.`,
      );
    for (let told = false; !stopped; told = true) {
      if (asked) {
        asked = false;
        say("Running everything again.");
        return { first: false };
      }
      const files = watched.touchedBy(causes);
      if (files?.length !== 0) {
        say(`Changed: ${named(causes)}`);
        return { files: unresolved.widen(files), first: false };
      }
      if (!told) say(`Watching for changes. ${isatty(0) ? "Enter runs everything again, and " : ""}Ctrl-C stops.`);
      if (!changes.any && !asked && !stopped)
        await new Promise<void>((resolve) => {
          changes.onChange = resolve;
        });
      causes = await changes.take();
      selfTriggers.whileIdle(causes);
    }
    return undefined;
  }

  say(own.banner);
  for (let request: WatchRunRequest | undefined = { first: true }; request && !stopped; request = await nextRequest()) {
    watchRun = startWatchRun(argv, request, (use) => watched.note(use) && changes.include(use.path));
    const [code] = await watchRun.ended;
    watchRun = undefined;
    const failing = unresolved.after(request.files, code);
    if (failing.length > 0 && !stopped) say(`Still failing: ${named(failing)}`, "red");
  }
  return EXIT_CODES.interrupted;
}
