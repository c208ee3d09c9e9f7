import type { Route } from "../connection/http-client.js";
import type { Finding } from "../core/finding.js";
import { at, parseJson, textAt } from "../core/json.js";
import { subjectOf } from "../protocol/messages.js";
import { replicaState } from "../rules/load.js";
import { findingOf } from "../rules/rule.js";

const REMEMBERED = 8;
/** How servers refuse a session that they do not know. */
const UNKNOWN_SESSION = [400, 404];

/** Which copy of the server got each of the last requests. */
export class RouteLog {
  private readonly routes: Route[] = [];

  add(route: Route): void {
    if (route.method === "POST" && this.routes.push(route) > REMEMBERED) this.routes.shift();
  }

  /** Explains a fault that shows only with several copies. */
  explain(fault: Finding): Finding {
    const { routes } = this;
    const refused = routes.findLast(({ status }) => UNKNOWN_SESSION.includes(status));
    const astray = refused ?? routes.at(-1);
    if (!astray) return fault;
    const { name, subject } = requestOf(astray);
    const outcome = refused ? `which refused it with HTTP ${refused.status}` : "and the test failed";
    const lines = routes.map((route) => `  copy ${route.replica}: ${requestOf(route).name}, HTTP ${route.status}`);
    const { location, step, request, differences, server } = fault;
    return findingOf(replicaState, {
      subject,
      message: `${name} went to copy ${astray.replica}, ${outcome}; with one copy, the test passes`,
      evidence: [fault.message, fault.evidence, "the last requests:", ...lines].filter(Boolean).join("\n"),
      fix:
        refused &&
        "The session exists only in the copy that opened it. Keep no sessions (stateless HTTP), or share them.",
      ...{ location, step, request, differences, server },
    });
  }
}

function requestOf({ body = "" }: Route): { name: string; subject: string } {
  const message = parseJson(body);
  const method = textAt(message, "method") ?? "wiretrial's answer to the server's request";
  const subject = subjectOf(method, at(message, "params"));
  return { name: subject === method ? method : `${method} ${subject}`, subject };
}
