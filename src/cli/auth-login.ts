import { rmSync } from "node:fs";
import { isSecure } from "../auth/real-issuer/issuer-requests.js";
import { logIn } from "../auth/real-issuer/login.js";
import { withLease, writeLogin } from "../auth/real-issuer/login-file.js";
import { logOut } from "../auth/real-issuer/logout.js";
import { loginFileOf, loginFilesFor } from "../config/auth-logins.js";
import { earlyVariables } from "../config/project.js";
import { hasVariables } from "../config/variable-syntax.js";
import { shownUrl } from "../connection/http-client.js";
import { EXIT_CODES, InvalidInput, NoVerdict, TestSkipped } from "../core/errors.js";
import { keepAlive } from "../core/keep-alive.js";
import { show } from "../core/text.js";
import { openProject } from "../features.js";
import { inert, painter } from "../report/paint.js";
import { rows } from "../report/text-blocks.js";
import { DEFAULT_LOGIN_TIMEOUT, type LoginFlags } from "./auth-flags.js";
import { outputTo } from "./console.js";
import { layersOf } from "./flags.js";
import type { Invocation } from "./invocation.js";
import { openInBrowser } from "./open-in-browser.js";
import { planWithoutServer } from "./server-plan.js";

/** `wiretrial auth login`. */
export async function loginCommand(flags: LoginFlags, invocation: Invocation): Promise<number> {
  const { url, settings, variables, env, fill } = await namedServer(flags, invocation);
  const { redactor } = invocation;
  if (!isSecure(url))
    throw new InvalidInput({
      message: `${shownUrl(url)} would get your token without encryption`,
      fix: "Use its https:// address. Plain HTTP is only for loopback.",
    });
  if (flags.clientSecret !== undefined && flags.clientId === undefined)
    throw new InvalidInput("--client-secret needs --client-id");
  const client_secret = flags.clientSecret && fill(flags.clientSecret);
  redactor.add(client_secret ?? "", "--client-secret");
  const request = {
    url,
    headers: Object.fromEntries(
      Object.entries(settings.server.headers).map(([name, value]) => [name, fill(`${value}`)]),
    ),
    redactor,
    client: flags.clientId === undefined ? undefined : { client_id: fill(flags.clientId), client_secret },
    scopes: flags.scope?.flatMap((each) => each.split(" ")).filter(Boolean),
    callbackPort: flags.callbackPort,
    timeoutMs: variables.duration(fill(flags.timeout ?? DEFAULT_LOGIN_TIMEOUT)),
    visit(page: URL) {
      // The address is not redacted: it holds no secret, and must work as it is printed.
      invocation.stdout.write(
        `${flags.browser ? "Sign in in your browser. If none opens, go to" : "To sign in, go to"}\n\n  ${page}\n\n`,
      );
      if (flags.browser) void openInBrowser(page.href, invocation);
    },
  };
  return explainingFailure(invocation, async (signal) => {
    const login = await logIn({ ...request, signal });
    const file = loginFileOf(env, new URL(login.resource));
    await withLease(file, signal, async () => writeLogin(file, login));
    // An older login for a longer path would be used in place of this one.
    const files = loginFilesFor(env, url);
    for (const older of files.slice(0, files.indexOf(file))) rmSync(older, { force: true });
    say(`Signed in to ${login.resource} through ${login.metadata.issuer}.`, invocation);
    say(`The tokens are in ${file}`, invocation);
    if (!login.refreshToken)
      say("The issuer gave no refresh token, so sign in again when this token expires.", invocation);
    if (settings.auth && settings.auth.clientId === undefined)
      say("This project has `auth`, which its commands use in place of the login.", invocation);
  });
}

/** `wiretrial auth logout`. */
export async function logoutCommand(flags: LoginFlags, invocation: Invocation): Promise<number> {
  const { url, env } = await namedServer(flags, invocation);
  return explainingFailure(invocation, async (signal) => {
    const files = loginFilesFor(env, url);
    if (files.length === 0) say(`No login is stored for ${shownUrl(url)}.`, invocation);
    for (const file of files) {
      const why = await logOut(file, invocation.redactor, signal);
      const outcome = why === undefined ? "revoked and removed" : `removed, but not revoked: ${why}`;
      say(`Signed out of ${shownUrl(url)}. The tokens are ${outcome}.`, invocation);
    }
  });
}

/** The running server that the flags or the config name. `fill` fills in the variables of a text. */
async function namedServer(flags: LoginFlags, invocation: Invocation) {
  const running = "Name a server that is running: --url https://example.com/mcp.";
  if (invocation.command)
    throw new InvalidInput({ message: "`auth login` and `auth logout` do not start a server", fix: running });
  const over = await layersOf(flags, invocation);
  const project = await openProject(invocation, flags);
  const { settings } = planWithoutServer(project, over, ["auth"], flags, invocation);
  const variables = earlyVariables(project, settings.vars);
  const fill = (template: string) => {
    const text = variables.text(template);
    if (!hasVariables(text)) return text;
    throw new InvalidInput({ message: `${show(text)} has a variable with no value`, fix: `Set it. ${running}` });
  };
  if (settings.server.url === undefined)
    throw new InvalidInput({ message: "no server with a URL is named", fix: running });
  const address = fill(settings.server.url);
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InvalidInput(`the server's URL must start with http:// or https://, but is ${show(address)}`);
  return { url, settings, variables, env: project.env, fill };
}

function say(line: string, { stdout, redactor }: Invocation): void {
  stdout.write(`${inert(redactor.text(line))}\n`);
}

async function explainingFailure(
  invocation: Invocation,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<number> {
  try {
    await keepAlive(() => work(invocation.interruption()));
    return EXIT_CODES.passed;
  } catch (error) {
    if (error instanceof TestSkipped) return EXIT_CODES.interrupted;
    if (!(error instanceof NoVerdict)) throw error;
    const { fix, evidence } = error.detail;
    const output = outputTo(invocation.stderr, invocation.env);
    const paint = painter(output.color);
    const lines = [
      `${paint("magenta", paint("bold", "ERROR"))}  ${inert(error.message)}`,
      ...rows({ seen: evidence, fix }, paint),
    ];
    output.write(invocation.redactor.text(`${lines.join("\n")}\n`));
    return EXIT_CODES.errored;
  }
}
