import { vi } from "vitest";
import { invoke } from "../src/cli/invoke.js";
import { project } from "./harness.mjs";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
let busy = false;

/** Runs a command line as `main` does, with this process's folder, environment and streams lent to it. */
async function perform(args, { cwd, env }) {
  if (busy) throw new Error("a command is already running in this process, so this test cannot be concurrent");
  busy = true;
  const own = { cwd: process.cwd(), env: process.env, listeners: SIGNALS.flatMap((name) => process.listeners(name)) };
  const output = { stdout: "", stderr: "" };
  const spies = Object.keys(output).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => {
      output[name] += text;
      return true;
    }),
  );
  process.chdir(cwd);
  process.env = Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]])),
  );
  try {
    await invoke(args);
    return { code: process.exitCode, ...output };
  } finally {
    process.exitCode = undefined;
    process.env = own.env;
    process.chdir(own.cwd);
    for (const spy of spies) spy.mockRestore();
    for (const name of SIGNALS)
      for (const listener of process.listeners(name))
        if (!own.listeners.includes(listener)) process.off(name, listener);
    busy = false;
  }
}

/**
 * A project whose `run` and `report` take place in the test's own process, one at a time. Loading and warming up are most
 * of what a command costs, and here they happen once for a file. Its servers are still real processes.
 */
export const inProcess = (files) => project(files, perform);
