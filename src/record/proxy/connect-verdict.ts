import { explainRefusal } from "../../connection/http-refusals.js";
import { describeFailure, type Reply } from "../../connection/reply.js";
import { NoVerdict, TestFailed, TestSkipped } from "../../core/errors.js";
import { show } from "../../core/text.js";
import { has, isRevision, STATELESS } from "../../protocol/revisions.js";
import { openRefused } from "../../rules/open-refused.js";
import { findingOf } from "../../rules/rule.js";
import type { ClientRequest } from "./watched-connection.js";

/**
 * Says why no client got in. A refusal counts only at the end, since a client may go on to sign in, or to try the other era.
 */
export class ConnectVerdict {
  unreachable?: NoVerdict;
  private connected = false;
  private last?: { request: ClientRequest; reply?: Reply };

  constructor(private readonly url?: URL) {}

  add(request: ClientRequest, reply?: Reply): void {
    const picked = reply?.result?.protocolVersion;
    const isUsable = request.method !== "initialize" || (isRevision(picked) && !has(picked, "stateless"));
    this.connected ||= reply?.result !== undefined && isUsable;
    // What became of `initialize` explains the requests after it.
    if (this.last?.request.method !== "initialize" || request.method === "initialize") this.last = { request, reply };
  }

  /** The error that stops the test, if no request ever succeeded. */
  get error(): Error | undefined {
    if (this.connected) return undefined;
    if (this.unreachable) return this.unreachable;
    if (!this.last) return new TestSkipped("no client sent a request");
    const { request, reply } = this.last;
    const { method, params } = request;
    const explained = reply && this.url && explainRefusal(this.url, reply);
    if (explained) return explained;
    if (method === "server/discover")
      return new TestSkipped(
        `the client asked for ${STATELESS}, which the server does not speak, and tried no other revision`,
      );
    if (!reply) return new NoVerdict(`the client left before the server had answered ${method}`);
    const asked = method === "initialize" ? `initialize for ${show(params.protocolVersion)}` : method;
    const message = reply.result
      ? `the server answers ${asked} with the revision ${show(reply.result.protocolVersion)}, which no client can use there`
      : `the server refuses ${asked} with ${describeFailure(reply)}`;
    const fix = "Answer `initialize` with the client's revision, or with the newest one that the server speaks.";
    if (method !== "initialize") return new NoVerdict(`${message}, and no other request succeeded`);
    return new TestFailed(message, [findingOf(openRefused, { subject: method, message, fix })]);
  }
}
