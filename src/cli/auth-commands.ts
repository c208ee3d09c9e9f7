import type { Command } from "commander";
import type { LoginFlags } from "./auth-flags.js";
import { DEFAULT_LOGIN_TIMEOUT } from "./auth-flags.js";
import type { Invocation, SharedFlags } from "./invocation.js";
import { collect, wholeNumber, withSharedFlags } from "./options.js";

export function addAuthCommands(program: Command, invocation: Invocation, setExitCode: (code: number) => void): void {
  const auth = program
    .command("auth")
    .description("try good and bad credentials, running no tool; or sign in at a real issuer")
    .usage("[options] [-- command arg...]");

  const onServer = (name: string, description: string) =>
    auth
      .command(name)
      .description(description)
      .option("--url <url>", "the server (default: the one in wiretrial.yaml)")
      .option("--from <file[#name]>", "take the server from a host's config")
      .option("--config <file>", "the config, in place of the nearest wiretrial.yaml");

  onServer("login", "sign in to a server in your browser; all commands then use the tokens")
    .option("--header <'K: V'>", "an HTTP header for the server (repeatable)", collect)
    .option("--scope <scope>", "ask for this scope (repeatable; default: those that the server names)", collect)
    .option("--client-id <id>", "a client that the issuer knows (default: register a new one)")
    .option("--client-secret <secret>", "that client's secret, such as '${env.SECRET}'")
    .option(
      "--callback-port <port>",
      "the port in http://127.0.0.1:PORT/callback (default: a free one)",
      wholeNumber(1, 65535),
    )
    .option("--no-browser", "only print the address to open")
    .option("--timeout <duration>", `how long to wait for the browser (default: ${DEFAULT_LOGIN_TIMEOUT})`)
    .action(async (_, command: Command) => {
      setExitCode(await (await import("./auth-login.js")).loginCommand(flagsOf(command), invocation));
    });

  onServer("logout", "revoke and remove the tokens of a server").action(async (_, command: Command) => {
    setExitCode(await (await import("./auth-login.js")).logoutCommand(flagsOf(command), invocation));
  });

  withSharedFlags(auth).action(async (flags: SharedFlags) => {
    setExitCode(await (await import("./auth.js")).authCommand(flags, invocation));
  });
}

/** `auth` takes every flag that it knows, even after the name of a subcommand. So collect those, and refuse what only `auth` has. */
function flagsOf(command: Command): LoginFlags {
  const flags = command.optsWithGlobals();
  const foreign = Object.keys(flags).find((name) => !command.options.some((option) => option.attributeName() === name));
  if (foreign) command.error(`error: unknown option '--${foreign}'`);
  return flags;
}
