import type { Command } from "commander";
import { DEFAULT_LOGIN_TIMEOUT, type LoginFlags } from "./auth-flags.js";
import { defineCommand } from "./help.js";
import type { Invocation, SharedFlags } from "./invocation.js";
import { collect, wholeNumber } from "./options.js";
import {
  addGroup,
  configOption,
  fromOption,
  headerOption,
  SERVER_USAGE,
  timeoutOption,
  urlOption,
  withSharedFlags,
} from "./shared-flags.js";

export function addAuthCommands(program: Command, invocation: Invocation, setExitCode: (code: number) => void): void {
  const auth = defineAuth(program);

  addGroup(defineLogin(auth), "server", [...runningServerOptions(), headerOption()]).action(
    async (_, command: Command) => {
      setExitCode(await (await import("./auth-login.js")).loginCommand(flagsOf(command), invocation));
    },
  );

  addGroup(defineLogout(auth), "server", runningServerOptions()).action(async (_, command: Command) => {
    setExitCode(await (await import("./auth-login.js")).logoutCommand(flagsOf(command), invocation));
  });

  withSharedFlags(auth).action(async (flags: SharedFlags) => {
    setExitCode(await (await import("./auth.js")).authCommand(flags, invocation));
  });
}

const runningServerOptions = () => [urlOption("Default: the server in wiretrial.yaml."), fromOption(), configOption()];

const defineAuth = (program: Command) =>
  defineCommand(program, "auth", {
    summary: "Test a server's authorization, or sign in to a server.",
    details:
      "It sends good and bad credentials to an HTTP server, and checks that only the good ones are accepted. It runs none of the server's tools. It needs the `auth` setting, or an earlier `wiretrial auth login`.",
    usage: SERVER_USAGE,
    examples: [
      ["Test the server in wiretrial.yaml", "wiretrial auth"],
      ["Test it in every revision of MCP", "wiretrial auth --protocol all"],
    ],
    page: "auth.md",
  });

const defineLogin = (auth: Command) =>
  defineCommand(auth, "login", {
    summary: "Sign in to a running server in your browser.",
    details: "The tokens are stored, and all commands then use them for that server.",
    examples: [
      ["Sign in", "wiretrial auth login --url https://mcp.example.com/mcp"],
      ["Sign in over SSH, with port 8976 forwarded", "wiretrial auth login --no-browser --callback-port 8976"],
    ],
    page: "auth.md",
  })
    .option(
      "--scope <scope>",
      "Ask for this scope. offline_access is added if the issuer supports it. Default: the scopes in the server's challenge, or else its scopes_supported. Repeatable.",
      collect,
    )
    .option(
      "--client-id <id>",
      "Use this client, which you have registered at the issuer. Default: register a new client.",
    )
    .option("--client-secret <secret>", "Use this secret for --client-id, such as '${env.SECRET}'.")
    .option(
      "--callback-port <port>",
      "Use this port in the redirect URI, `http://127.0.0.1:PORT/callback`. Default: a free port.",
      wholeNumber(1, 65535),
    )
    .option("--no-browser", "Print the sign-in address, and do not open a browser.")
    .addOption(timeoutOption(`The limit applies to the sign-in in the browser. Default: ${DEFAULT_LOGIN_TIMEOUT}.`));

const defineLogout = (auth: Command) =>
  defineCommand(auth, "logout", {
    summary: "Revoke and remove the stored tokens of a server.",
    details: "These are the tokens that `wiretrial auth login` stored.",
    examples: [["Sign out", "wiretrial auth logout --url https://mcp.example.com/mcp"]],
    page: "auth.md",
  });

/** `auth` takes every flag that it knows, even after the name of a subcommand. So collect those, and refuse what only `auth` has. */
function flagsOf(command: Command): LoginFlags {
  const flags = command.optsWithGlobals();
  const foreign = command.parent?.options.find(
    (option) => option.attributeName() in flags && !command.options.some(({ long }) => long === option.long),
  );
  if (foreign) command.error(`error: unknown option '${foreign.long}'`);
  return flags;
}
