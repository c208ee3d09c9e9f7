import { OpenRefused } from "../../connection/handshake.js";
import type { Presented } from "../../connection/http-client.js";
import { Refused } from "../../connection/http-refusals.js";
import { describeFailure, describeRefusal } from "../../connection/reply.js";
import { Failed, NoVerdict, Skipped } from "../../core/errors.js";
import { authAccepted, authRefused, authStatus } from "../../rules/auth.js";
import { probedRule } from "../../rules/probed.js";
import { findingOf, type Rule, type Sighting } from "../../rules/rule.js";
import type { Opening } from "../../suite/server.js";
import type { Session } from "../../suite/session.js";
import { type Discovery, discover } from "../discovery.js";
import type { BadCredential, Issuing } from "./bad-credentials.js";
import { Door, type Knock, type Visit } from "./door.js";
import { type Credential, type Source, secretsOf, type Wish } from "./source.js";

export type Moment = "the opening request" | "a later request";
export type Terms = Pick<BadCredential, "name" | "what" | "statuses" | "fix"> & { source?: string };

const CRASHING_VERIFIER =
  "A verifier must throw the SDK's own error for a bad token: `OAuthError` invalid_token in 2.x, `InvalidTokenError` in 1.x. Any other becomes a 500.";

/** What the rows of one matrix share: the server, the credentials, and what earlier rows have shown. */
export class Examiner implements Issuing {
  readonly door: Door;
  discovery?: Discovery;
  /** A harmless request that a valid credential was seen to get answered. Until then, a refusal proves nothing. */
  laterMethod?: string;
  /** Why there is no such request. */
  blocked = "the valid credential did not get in, so a refusal proves nothing";
  /** Where the server asks for no credential at all. Any bad one that gets in there is that one fault. */
  readonly unguarded = new Map<Moment, Sighting>();

  constructor(
    private readonly session: Session,
    private readonly opening: Opening,
    readonly source: Source,
    readonly oauth: boolean,
  ) {
    this.door = new Door(session);
  }

  issue = async (wish?: Wish): Promise<Credential> => {
    const { url } = this.door.seeker;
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
      if (this.laterMethod)
        throw new NoVerdict(`a valid credential got in before, but not now: ${error.message}`, {
          fix: "The server must serve several clients, and must not lock out a caller after bad credentials.",
        });
      throw this.refused(
        "the opening request",
        error instanceof Refused ? describeRefusal(error.reply) : error.message,
      );
    }
  }

  refused(moment: Moment, evidence: string): Failed {
    const message = `a valid credential is refused on ${moment}`;
    this.report(authRefused, { subject: "valid", message, evidence });
    return new Failed(message);
  }

  /** Tries a credential where it must not get in. Gives the sighting if it did. */
  async attempt(terms: Terms, credential: Presented, visit: Visit, moments: Moment[]): Promise<Sighting | undefined> {
    // What is made from a secret gives most of it away.
    const { redactor } = this.session.site.project;
    for (const secret of secretsOf(credential as Credential))
      if (secret.length >= 16 && redactor.text(secret) === secret) redactor.add(secret);
    const knocks: [Moment, Knock][] = [];
    for (const moment of moments) {
      const later = moment === "a later request";
      knocks.push([
        moment,
        await (later
          ? visit.request(`${this.laterMethod}`, credential)
          : this.door.knock(credential, visit.connection)),
      ]);
    }
    return this.judge(terms, knocks);
  }

  judge(terms: Terms, knocks: [Moment, Knock][]): Sighting | undefined {
    const own: [Moment, Knock][] = [];
    for (const [moment, knock] of knocks) {
      const known = this.unguarded.get(moment);
      if (!knock.reply.result) this.judgeRefusal(terms, knock);
      else if (known) this.report(authAccepted, known);
      else own.push([moment, knock]);
    }
    if (own.length === 0) return undefined;
    const { name: subject, what, fix, source } = terms;
    const where = [...new Set(own.map(([moment]) => moment))].join(" and on ");
    const evidence = `the server serves ${own.map(([, { request }]) => request).join(" and ")}`;
    const sighting = { subject, message: `${what} gets in on ${where}`, evidence, fix, source };
    this.report(authAccepted, sighting);
    return sighting;
  }

  private judgeRefusal({ name: subject, what, statuses }: Terms, { request, reply }: Knock): void {
    const status = reply.http?.status ?? 200;
    const evidence = `${request}: ${describeFailure(reply)}`;
    if (status === 429 || status > 500)
      throw new NoVerdict(`the server is not available (HTTP ${status})`, { evidence });
    if (statuses.includes(status)) this.judgeChallenge(subject, what, status, reply.http?.headers["www-authenticate"]);
    else {
      const fix = status === 500 && this.oauth ? CRASHING_VERIFIER : undefined;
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
