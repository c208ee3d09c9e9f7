import type { Readable, Writable } from "node:stream";
import { whenCancelled } from "../../connection/requester.js";
import { describeUnfinished } from "../../connection/stdio.js";
import type { StopMeans } from "../../core/events.js";
import { CUT } from "../../core/text.js";
import { ChildProcessGroup, type Launch } from "../../environment/child-process-group.js";
import type { LineListener } from "../../environment/line-reader.js";
import { LineReader } from "../../environment/line-reader.js";
import { exitGraceMs } from "../../protocol/exit-grace.js";
import { BurstQueue } from "./burst-queue.js";
import { type Watch, WatchedConnection } from "./watched-connection.js";

/** The client's end of a stdio connection. */
export interface StdioClient {
  /** What the client writes. */
  input: Readable;
  /** What the client reads. */
  output: Writable;
  /** Aborted when the client, or the user, wants the server ended at once. */
  stop: AbortSignal;
  /** Watches what the server sends before the client gets it. That is slower, but the client may kill us once it has a reply. */
  watchesFirst?: boolean;
}

/** A host starts its own clock a little before we see stdin close. */
const CLOCK_ALLOWANCE = 0.9;

/** Starts the server unless it is already booting, and passes bytes both ways until the client leaves or the server exits. The server is then stopped. */
export async function proxyStdio(launch: Launch | ChildProcessGroup, client: StdioClient, watch: Watch): Promise<void> {
  const { input, output, stop, watchesFirst } = client;
  const { limits } = watch;
  const connection = new WatchedConnection(watch, "stdio");
  const { emit } = connection;
  const child = launch instanceof ChildProcessGroup ? launch : await ChildProcessGroup.start(launch, limits);
  emit({ type: "spawn", command: child.command, pid: child.pid });

  for (const bytes of child.stdout.earlyBytes ?? []) output.write(bytes);
  const queue = new BurstQueue();
  const later = (listener: LineListener): LineListener =>
    watchesFirst ? listener : (...line) => queue.add(() => listener(...line));
  child.stderr.listen(later((line, cut) => emit({ type: "stderr", text: cut ? line + CUT : line })));
  child.stdout.listen(
    later((line, cut, invalid) => (cut ? connection.overflow("messageSize") : connection.receive(line, invalid))),
  );
  connection.unread = () => describeUnfinished(child);
  const { stdin, stdout } = child.pipes;
  // What is left in the pipe of a server that has exited must be read before the pipe is closed.
  stdout[watchesFirst ? "on" : "prependListener"](
    "data",
    passing(stdout, output, () => child.running),
  );
  input.on(
    "data",
    passing(input, stdin, () => child.running),
  );
  new LineReader(input, limits.messageSize).listen(
    later((line, cut) => (cut ? connection.sendUnreadable(line) : connection.send(line))),
  );

  const left = new Promise((resolve) => {
    input.once("end", resolve).on("error", resolve);
    output.on("error", resolve);
  });
  const stopped = whenCancelled(stop);
  await Promise.race([left, stopped, child.exited]);
  queue.flush();
  const leftAt = performance.now();
  const announce = (by: StopMeans) => emit({ type: "stop", by });
  const graceMs = exitGraceMs(connection.startMs ?? 0, limits.exitMs);
  // A client may close stdin right after its last request, and still wait for the answer.
  const isWaitedFor = connection.isBusy || stdin.writableLength > 0;
  const closing = child.stop("stdin", {
    announce,
    graceMs: isWaitedFor ? Math.max(graceMs, watch.timeoutMs) : graceMs,
  });
  await Promise.race([child.exited, stopped, closing]);
  if (child.running) {
    if (performance.now() - leftAt < limits.exitMs * CLOCK_ALLOWANCE) connection.excused.add("no-exit");
    await child.stop("SIGTERM", { announce, graceMs });
  }
  const [leaked, exit] = [await closing, await child.exited];
  queue.flush();
  // A crash explains the requests that it left unanswered.
  if (!exit.after) connection.excused.add("no-response");
  emit({ type: "exit", ...exit });
  connection.close();
  for (const each of leaked) emit({ type: "leak", ...each });
  input.pause();
}

/** A listener that writes each chunk on. While `mayPause` holds, it stops reading whenever the receiver falls behind. */
function passing(from: Readable, to: Writable, mayPause: () => boolean): (chunk: Buffer) => void {
  for (const event of ["drain", "close"]) to.on(event, () => from.resume());
  return (chunk) => {
    if (to.writable && !to.write(chunk) && mayPause()) from.pause();
  };
}
