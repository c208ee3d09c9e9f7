import { OpenRefused } from "../../connection/handshake.js";
import type { Presented } from "../../connection/http-client.js";
import { Refused } from "../../connection/http-refusals.js";
import { describeFailure, describeRefusal } from "../../connection/reply.js";
import { Failed, NoVerdict, Skipped } from "../../core/errors.js";
import { STATELESS } from "../../protocol/revisions.js";
import { authAccepted, authRefused, authStatus, fixForRefusal } from "../../rules/auth.js";
import { probedRule } from "../../rules/probed.js";
import { findingOf, type Rule, type Sighting } from "../../rules/rule.js";
import type { Opening } from "../../suite/server.js";
import type { Session } from "../../suite/session.js";
import { type Discovery, discover } from "../discovery.js";
import type { BadCredential, Issuing } from "./bad-credentials.js";
import { type Credential, secretsOf } from "./credential.js";
import { Door } from "./door.js";
import type { Source, Wish } from "./source.js";
import type { Knock, Visit } from "./visit.js";

export type Moment = "opening" | "later";

/** A kind of request, as a message names it, and one such request. */
type Try = [string, Knock];

export type Terms = Pick<BadCredential, "name" | "what" | "statuses" | "fix"> & { source?: string };

const CRASHING_VERIFIER =
  "A verifier must throw the SDK's own error for a bad token: `OAuthError` invalid_token in 2.x, `InvalidTokenError` in 1.x. Any other becomes a 500.";

const SCOPES_IN_VERIFIER =
  "Answer 403, so that a client asks for the scope. Require scopes in the middleware and not in the token's verifier: on FastMCP, set `required_scopes` on the auth provider.";

/** What the rows of one matrix share: the server, the credentials, and what earlier rows have shown. */
export class Examiner implements Issuing {
  readonly door: Door;
  discovery?: Discovery;
  /** The harmless requests that a valid credential was seen to get answered. Without one, a refusal proves nothing. */
  readonly laterMethods: string[] = [];
  /** No revision is named, and the server has the stateless era beside the one that it opens in. */
  alsoStateless = false;
  /** Why there is no such request. */
  blocked = "the valid credential did not get in, so a refusal proves nothing";
  /** The requests for which the server asks no credential at all. Any bad one that gets in there is that one fault. */
  readonly unguarded = new Map<string, Sighting>();

  constructor(
    private readonly session: Session,
    readonly opening: Opening,
    readonly source: Source,
    readonly oauth: boolean,
  ) {
    this.door = new Door(session);
  }

  get url(): URL {
    return this.door.seeker.url;
  }

  issue = async (wish?: Wish): Promise<Credential> => {
    const { url } = this;
    if (this.oauth) this.discovery ??= await discover(this.door.seeker);
    return this.source.issue(this.discovery?.resource ?? url.origin + url.pathname, wish);
  };

  report(rule: Rule, sighting: Sighting): void {
    const { stage, server } = this.session;
    stage.trial.report(findingOf(rule, { ...sighting, server: server.label }));
  }

  /** A good opening, which also shows that the server is not just refusing everyone by now. */
  async enter(credential?: Credential): Promise<Visit> {
    try {
      return await this.door.enter(credential ?? (await this.issue()), this.opening.revision);
    } catch (error) {
      if (!(error instanceof Refused || error instanceof OpenRefused)) throw error;
      if (error instanceof OpenRefused && error.otherRevision && this.opening.optional) {
        this.blocked = error.message;
        throw new Skipped(error.message);
      }
      if (this.laterMethods.length > 0)
        throw new NoVerdict(`a valid credential got in before, but not now: ${error.message}`, {
          fix: "The server must serve several clients, and must not lock out a caller after bad credentials.",
        });
      throw this.refused(
        "the opening request",
        error instanceof Refused ? describeRefusal(error.reply) : error.message,
      );
    }
  }

  refused(moment: string, evidence: string): Failed {
    const message = `a valid credential is refused on ${moment}`;
    this.report(authRefused, { subject: "valid", message, evidence, fix: fixForRefusal(this.oauth, evidence) });
    return new Failed(message);
  }

  /** Tries a credential where it must not get in. `none` says that it is no credential at all. */
  async attempt(terms: Terms, credential: Presented, visit: Visit, moments: Moment[], none = false): Promise<void> {
    // What is made from a secret gives most of it away.
    const { redactor } = this.session.site.project;
    for (const secret of secretsOf(credential as Credential))
      if (secret.length >= 16 && redactor.text(secret) === secret) redactor.add(secret);
    const tries = [
      ...(moments.includes("opening") ? await this.tryOpening(credential, visit) : []),
      ...(moments.includes("later") ? await this.tryLater(credential, visit) : []),
    ];
    const own: Try[] = [];
    for (const [kind, knock] of tries) {
      const known = this.unguarded.get(knock.request);
      if (!knock.reply.result) this.judgeRefusal(terms, knock);
      else if (known) this.report(authAccepted, known);
      else own.push([kind, knock]);
    }
    if (own.length === 0) return;
    const { name: subject, what, fix, source } = terms;
    const requests = own.map(([, { request }]) => request);
    const message = `${what} gets in on ${[...new Set(own.map(([kind]) => kind))].join(" and on ")}`;
    const sighting = { subject, message, evidence: `the server serves ${requests.join(", ")}`, fix, source };
    this.report(authAccepted, sighting);
    if (none) for (const request of requests) this.unguarded.set(request, sighting);
  }

  private async tryOpening(credential: Presented, { connection, sse }: Visit): Promise<Try[]> {
    const revisions = [connection.opening.revision, ...(this.alsoStateless ? [STATELESS] : [])];
    const tries: Try[] = [];
    for (const revision of revisions)
      tries.push(["the opening request", await this.door.knock(credential, revision, sse)]);
    return tries;
  }

  private async tryLater(credential: Presented, visit: Visit): Promise<Try[]> {
    const tries: Try[] = [];
    for (const method of this.laterMethods) tries.push(["a later request", await visit.request(method, credential)]);
    if (tries.some(([, { reply }]) => reply.result)) return tries;
    for (const method of ["GET", "DELETE"] as const) {
      const knock = await visit.use(method, credential);
      if (knock) tries.push([`the session's ${method}`, knock]);
    }
    return tries;
  }

  private judgeRefusal({ name: subject, what, statuses }: Terms, { request, reply }: Knock): void {
    const status = reply.http?.status ?? 200;
    const evidence = `${request}: ${describeFailure(reply)}`;
    if (status === 429 || status > 500)
      throw new NoVerdict(`the server is not available (HTTP ${status})`, { evidence });
    if (statuses.includes(status)) this.judgeChallenge(subject, what, status, reply.http?.headers["www-authenticate"]);
    else {
      const hints: Record<number, string> = { 500: CRASHING_VERIFIER, 401: SCOPES_IN_VERIFIER };
      const fix = this.oauth ? hints[status] : undefined;
      this.report(authStatus, { subject, message: `${what} gets HTTP ${status}, not ${statuses[0]}`, evidence, fix });
    }
  }

  /** A server that has no challenge at all fails the row for that, and no other. */
  private judgeChallenge(subject: string, what: string, status: number, challenge = ""): void {
    if (!this.discovery?.challenge) return;
    const rule = probedRule("auth-challenge");
    if (status === 401 && !isBearer(challenge))
      this.report(rule, { subject, severity: "error", message: `the 401 for ${what} has no Bearer challenge` });
    if (subject === "without the scopes" && !/error\s*=\s*"?insufficient_scope/.test(challenge)) {
      const fix =
        'Send `WWW-Authenticate: Bearer error="insufficient_scope", scope="…"`, so that a client can ask for more.';
      this.report(rule, { subject, message: `the 403 for ${what} does not say insufficient_scope`, fix });
    }
  }
}

export const isBearer = (challenge: string) => /(^|,)\s*Bearer(\s|,|$)/i.test(challenge);
