import { PassThrough } from "node:stream";
import { fixturePath, until } from "../harness.mjs";
import { clientOn } from "./client.mjs";

export const shop = (...args) => ["node", fixturePath("shop.mjs"), ...args];

/** Runs `record` in this process, with `talk` as its client, and then closes its stdin. */
export async function converse(folder, args, talk, { answer, ...options } = {}) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const done = folder.run(["record", ...args], { input, output, ...options });
  await Promise.race([talk(clientOn(input, output, answer)), done]);
  input.end();
  return done;
}

/** Starts `record` as a host does. */
export function startHost(folder, args, options) {
  const started = folder.start(["record", ...args], options);
  return { ...started, ...clientOn(started.child.stdin, started.child.stdout) };
}

/** Starts `record --listen`, and gives its URL. `stop` is Ctrl-C. */
export async function listening(folder, args) {
  const { child, output, done } = folder.start(["record", "--listen", "0", ...args]);
  const url = () => /recording at (\S+);/.exec(output.stderr)?.[1];
  await until(() => url() || child.exitCode !== null, "it listens");
  if (!url()) throw new Error(output.stdout + output.stderr);
  return { url: url(), done, output, stop: () => child.kill("SIGINT") && done };
}
