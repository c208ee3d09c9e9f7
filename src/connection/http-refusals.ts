import { commandLine } from "../core/command-line.js";
import { NoVerdict } from "../core/errors.js";
import { shownUrl } from "./http-client.js";
import { describeFailure, describeRefusal, type Reply } from "./reply.js";

/** The server refuses this caller with HTTP 401 or 403. */
export class AuthRefused extends NoVerdict {
  constructor(
    message: string,
    fix: string,
    readonly reply: Reply,
  ) {
    super(message, { fix, evidence: describeRefusal(reply) });
  }
}

export const loginCommandFor = (url: URL) =>
  `\`${commandLine(["wiretrial", "auth", "login", "--url", shownUrl(url)])}\``;

/** If the answer to our first request shows that we never reached an MCP server, returns the cause and the likely fix. */
export function explainRefusal(url: URL, reply: Reply): NoVerdict | undefined {
  if (!reply.http) return undefined;
  const { status, contentType, headers } = reply.http;
  const because = (cause: string, fix: string, evidence: string | undefined = describeFailure(reply)) =>
    new NoVerdict(`${shownUrl(url)} ${cause}`, { fix, evidence: evidence || undefined });
  const path = "Check the path: MCP endpoints usually end in /mcp or /sse.";
  if (status === 401) {
    const fix = [
      `Sign in: ${loginCommandFor(url)}. In CI, set \`auth.clientId\` and \`auth.clientSecret\`.`,
      "For a server that wiretrial starts, set `auth.kind`. For a fixed token, pass --header 'Authorization: Bearer ${env.TOKEN}'.",
    ].join("\n");
    return new AuthRefused(`${shownUrl(url)} wants credentials (HTTP 401)`, fix, reply);
  }
  if (status === 403) {
    const fix = "Check the credentials, and the hosts that the server allows.";
    return new AuthRefused(`${shownUrl(url)} forbids access (HTTP 403)`, fix, reply);
  }
  if (status >= 300 && status < 400) {
    return because(
      `redirects to ${headers.location} (HTTP ${status})`,
      "If that is the MCP endpoint, use it as the URL.",
      "",
    );
  }
  if (status < 300 && contentType === "text/html") return because("is a web page, not an MCP server", path, "");
  if (status < 300) return because(`answers with "${contentType}", not with JSON or an event stream`, path);
  if (status === 429 || status > 500)
    return because(`is not available (HTTP ${status})`, "Check that the server behind it is up.", "");
  if ((status === 404 || status === 405) && !reply.error)
    return because(`is not an MCP endpoint (HTTP ${status})`, path, "");
  return undefined;
}
