import { at, formatPath, type JsonObject } from "../../core/json.js";
import { clip, fromNear } from "../../core/text.js";
import { kindOf } from "../../protocol/messages.js";
import { specPage } from "../../protocol/revisions.js";
import { type ConnectionState, nameOf, received, type SentRequest } from "../connection-state.js";
import type { GivenSecrets, Occurrence } from "../given-secrets.js";
import type { FindingDetails, WatchedRule } from "../rule.js";

/** The replies that describe the server. They may quote the same placeholder that a test uses for a key. */
const DESCRIBES_SERVER = /^(initialize|server\/discover|.*\/list)$/;
const PLACEHOLDER = /^[a-z_<> -]+$/i;
const EXCERPT = 80;

export const secretLeak: WatchedRule = {
  id: "secret-leak",
  severity: "error",
  summary:
    "A reply, an error or a notification contains a secret that the server received in its environment, command line, URL or headers. A value that the request's own parameters contain is not reported. It is a warning if the value's name only suggests a secret, as `PUBLIC_KEY` does. It is also a warning if an earlier request sent the value and a successful reply returns it, or if the secret is on stderr.",
  fix: "Keep credentials out of results, errors and logs, since all of these reach the model and the host's history. Errors of HTTP clients and database drivers often quote the URL or the headers.",
  source: specPage("2026-07-28", "server/tools#security-considerations"),
  watch(event, before, { secrets }) {
    if (event.type === "refused") return leaksIn({ error: event.body }, before.requests.get(event.id), before, secrets);
    if (event.type === "stderr") return leaksInLog(event.text, secrets);
    const message = received(event);
    if (!message) return undefined;
    return leaksIn(message, kindOf(message) === "response" ? before.requestOf(message) : undefined, before, secrets);
  },
};

/** Hosts keep a server's stderr in a log file, which users attach to bug reports. The model does not read it. */
function leaksInLog(line: string, secrets: GivenSecrets): FindingDetails[] {
  return secrets
    .findIn(line, ["stderr"])
    .filter(({ secret }) => secret.certain && !secrets.sent.has(secret))
    .map((leak) => ({
      subject: "stderr",
      severity: "warning",
      message: `the server's log holds the secret from ${leak.secret.name}`,
      evidence: excerptOf(leak),
      fix: "Leave credentials out of the log. Hosts save it in files, which users share.",
    }));
}

function leaksIn(
  message: JsonObject,
  request: SentRequest | undefined,
  before: ConnectionState,
  secrets: GivenSecrets,
): FindingDetails[] {
  const found = secrets.findIn(message);
  if (found.length === 0) return [];
  const cause = request ?? before.busyWith;
  const carriers = request ? [request] : [...before.pending];
  const carried = carriers.flatMap(({ params }) => secrets.findIn(params)).map(({ secret }) => secret);
  const failed = message.error !== undefined || at(message, "result", "isError") === true;
  // The parameters of a task's call, or of a cancelled request, are no longer known.
  const mayHaveCarried = request !== undefined && (request.state !== "pending" || request.method.startsWith("tasks/"));
  const leaks = found.filter(
    ({ secret }, index) =>
      found.findIndex((each) => each.secret === secret) === index &&
      !carried.includes(secret) &&
      !(mayHaveCarried && secrets.sent.has(secret)) &&
      !(DESCRIBES_SERVER.test(request?.method ?? "") && PLACEHOLDER.test(secret.value)),
  );
  const what = request
    ? `the ${failed ? "error in reply" : "reply"} to ${nameOf(request)}`
    : `${message.method ?? "a response"}`;
  return leaks.map((leak) => {
    const { name, certain } = leak.secret;
    const mayBeStored = secrets.sent.has(leak.secret) && !failed;
    return {
      subject: cause ? (before.toolOf(cause) ?? cause.subject) : what,
      requestId: request?.id,
      severity: certain && !mayBeStored ? "error" : "warning",
      message: `${what} holds ${certain ? "the secret" : "what may be a secret"} from ${name}`,
      evidence: excerptOf(leak),
    };
  });
}

function excerptOf({ path, before, after }: Occurrence): string {
  const text = `${fromNear(before, before.length, EXCERPT)}[the secret]${clip(after, EXCERPT)}`;
  return `in ${formatPath(path)}: ${text.replace(/\s+/g, " ")}`;
}
