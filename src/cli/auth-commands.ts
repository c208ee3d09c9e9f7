import type { Command } from "commander";
import type { Invocation, SharedFlags } from "./invocation.js";
import { withSharedFlags } from "./options.js";

export function addAuthCommands(program: Command, invocation: Invocation, setExitCode: (code: number) => void): void {
  withSharedFlags(
    program
      .command("auth")
      .description("try good and bad credentials; runs no tool")
      .usage("[options] [-- command arg...]"),
  ).action(async (flags: SharedFlags) => {
    setExitCode(await (await import("./auth.js")).authCommand(flags, invocation));
  });
}
