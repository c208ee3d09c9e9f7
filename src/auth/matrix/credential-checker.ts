import { HandshakeRefused, type Handshake as Opened } from "../../connection/handshake.js";
import type { RequestCredentials } from "../../connection/http-client.js";
import { AuthRefused } from "../../connection/http-refusals.js";
import { describeRefusal, type Reply } from "../../connection/reply.js";
import { NoVerdict, TestFailed, TestSkipped } from "../../core/errors.js";
import type { Owner } from "../../core/request-owner.js";
import { reportTo } from "../../core/request-owner.js";
import { STATELESS } from "../../protocol/revisions.js";
import { authAccepted, authRefused, authStatus, fixForRefusal } from "../../rules/auth.js";
import { probedRule } from "../../rules/probed.js";
import { type FindingDetails, findingOf, type Rule } from "../../rules/rule.js";
import type { RevisionChoice } from "../../server/revisions.js";
import type { Session } from "../../server/session.js";
import { type Discovery, discover } from "../discovery.js";
import type { AuthorizedSession, AuthResponse } from "./authorized-session.js";
import type { BadCredential, Issuing } from "./bad-credentials.js";
import {
  type Baseline,
  describeAnswer,
  isDenied,
  isSameAnswer,
  isSuccess,
  isUnavailable,
  statusOf,
} from "./baseline-replies.js";
import { type Credential, secretsOf } from "./credential-headers.js";
import type { CredentialOptions, CredentialSource } from "./credential-source.js";
import type { CredentialTestClient, GuardedServer } from "./credential-test-client.js";

/**
 * `opening` is the handshake. `later` is each request after it, in both eras. `session` is the later requests on the session's
 * own connection only.
 */
export type RequestPhase = "opening" | "later" | "session";

/** The outcome of a request with a bad credential. */
interface BadCredentialResult extends AuthResponse {
  /** The kind of request, as a message names it. */
  kind: string;
  accepted: boolean;
}

export type ExpectedRefusal = Pick<BadCredential, "name" | "what" | "statuses" | "fix"> & { source?: string };

const CRASHING_VERIFIER =
  "A verifier must throw the SDK's own error for a bad token: `OAuthError` invalid_token in 2.x, `InvalidTokenError` in 1.x. Any other becomes a 500.";

const SCOPES_IN_VERIFIER =
  "Answer 403, so that a client asks for the scope. Require scopes in the middleware and not in the token's verifier: on FastMCP, set `required_scopes` on the auth provider.";

/** What the rows of one matrix share: the server, the credentials, and what earlier rows have shown. */
export interface Matrix {
  session: Session;
  server: GuardedServer;
  revisionChoice: RevisionChoice;
  source: CredentialSource;
  oauth: boolean;
  discovery?: Discovery;
  /** The requests after the handshake. Empty until a valid credential is accepted, since a refusal proves nothing before that. */
  baselines: Baseline[];
  /** Set if no revision is named, and the server supports the stateless era as well as the era of its handshake. */
  stateless?: { handshake: Opened; baselines: Baseline[] };
  /** The reason to skip rows while there are no baselines. */
  blocked: string;
  /** The requests that the server serves with no credential. A bad credential that is accepted there is the same finding. */
  unguarded: Map<string, FindingDetails>;
}

/** Tries credentials for one row of the matrix, and judges the answers. */
export class CredentialChecker implements Issuing {
  constructor(
    readonly matrix: Matrix,
    readonly client: CredentialTestClient,
    private readonly owner: Owner,
  ) {}

  get source(): CredentialSource {
    return this.matrix.source;
  }

  get url(): URL {
    return this.client.client.url;
  }

  issue = async (options?: CredentialOptions): Promise<Credential> => {
    const { url } = this;
    if (this.matrix.oauth) this.matrix.discovery ??= await discover(this.client.client);
    return this.source.issue(this.matrix.discovery?.resource ?? url.origin + url.pathname, options);
  };

  report(rule: Rule, details: FindingDetails): void {
    reportTo(this.owner, findingOf(rule, { ...details, server: this.matrix.session.server.label }));
  }

  /** Connects with a valid credential. This also shows that the server has not begun to refuse everyone. */
  async connect(credential?: Credential): Promise<AuthorizedSession> {
    try {
      return await this.client.connect(credential ?? (await this.issue()), this.matrix.revisionChoice.revision);
    } catch (error) {
      if (!(error instanceof AuthRefused || error instanceof HandshakeRefused)) throw error;
      if (error instanceof HandshakeRefused && error.otherRevision && this.matrix.revisionChoice.optional) {
        this.matrix.blocked = error.message;
        throw new TestSkipped(error.message);
      }
      if (this.matrix.baselines.length > 0)
        throw new NoVerdict(`a valid credential was accepted before, but not now: ${error.message}`, {
          fix: "The server must serve several clients, and must not lock out a caller after bad credentials.",
        });
      throw this.refused(
        "the opening request",
        error instanceof AuthRefused ? describeRefusal(error.reply) : error.message,
        error instanceof AuthRefused ? error.reply : undefined,
      );
    }
  }

  refused(occasion: string, evidence: string, reply?: Reply): TestFailed {
    const message = `a valid credential is refused on ${occasion}`;
    this.report(authRefused, { subject: "valid", message, evidence, fix: fixForRefusal(this.matrix.oauth, reply) });
    return new TestFailed(message);
  }

  /** Sends a credential that must be refused, in each of `phases`. `noCredential` means that it has no secret at all. */
  async attempt(
    expected: ExpectedRefusal,
    credential: RequestCredentials,
    session: AuthorizedSession,
    phases: RequestPhase[],
    noCredential = false,
  ): Promise<void> {
    // A credential that is derived from a secret reveals most of that secret, so redact it too.
    const { redactor } = this.matrix.session.environment.project;
    for (const secret of secretsOf(credential as Credential))
      if (secret.length >= 16 && redactor.text(secret) === secret) redactor.add(secret);
    const results = phases.includes("opening") ? await this.tryHandshake(expected, credential, session) : [];
    if (phases.includes("later") || phases.includes("session"))
      results.push(...(await this.tryLater(expected, credential, session)));
    if (phases.includes("later")) results.push(...(await this.tryStateless(expected, credential)));
    const own: BadCredentialResult[] = [];
    for (const each of results) {
      const known = this.matrix.unguarded.get(each.request);
      if (!each.accepted) this.judgeRefusal(expected, each);
      else if (known) this.report(authAccepted, known);
      else own.push(each);
    }
    if (own.length === 0) return;
    const { name: subject, what, fix, source } = expected;
    const message = `${what} gets in on ${[...new Set(own.map(({ kind }) => kind))].join(" and on ")}`;
    const details = { subject, message, evidence: describeServed(own), fix, source };
    this.report(authAccepted, details);
    if (noCredential) for (const { request } of own) this.matrix.unguarded.set(request, details);
  }

  private async tryHandshake(
    expected: ExpectedRefusal,
    credential: RequestCredentials,
    { connection, sse }: AuthorizedSession,
  ): Promise<BadCredentialResult[]> {
    const revisions = [connection.handshake.revision, ...(this.matrix.stateless ? [STATELESS] : [])];
    const results: BadCredentialResult[] = [];
    for (const revision of revisions)
      results.push(resultOf("the opening request", await this.client.response(credential, revision, sse), expected));
    return results;
  }

  private async tryLater(
    expected: ExpectedRefusal,
    credential: RequestCredentials,
    session: AuthorizedSession,
  ): Promise<BadCredentialResult[]> {
    const results = await tryMethods(expected, credential, session, this.matrix.baselines);
    if (results.some(({ accepted }) => accepted)) return results;
    for (const method of ["GET", "DELETE"] as const) {
      const response = await session.use(method, credential);
      if (response) results.push(resultOf(`the session's ${method}`, response, expected));
    }
    return results;
  }

  private async tryStateless(
    expected: ExpectedRefusal,
    credential: RequestCredentials,
  ): Promise<BadCredentialResult[]> {
    if (!this.matrix.stateless) return [];
    const { handshake, baselines } = this.matrix.stateless;
    const results = await tryMethods(
      expected,
      credential,
      await this.client.connectStateless(credential, handshake),
      baselines,
    );
    return results.map((each) => ({ ...each, request: `${each.request} [${STATELESS}]` }));
  }

  private judgeRefusal({ name: subject, what, statuses }: ExpectedRefusal, { request, reply }: AuthResponse): void {
    const status = statusOf(reply);
    const evidence = `${request}: ${describeAnswer(reply)}`;
    if (isUnavailable(reply)) throw new NoVerdict(`the server is not available (HTTP ${status})`, { evidence });
    if (statuses.includes(status)) this.judgeChallenge(subject, what, status, reply.http?.headers["www-authenticate"]);
    else {
      const hints: Record<number, string> = { 500: CRASHING_VERIFIER, 401: SCOPES_IN_VERIFIER };
      const fix = this.matrix.oauth ? hints[status] : undefined;
      this.report(authStatus, { subject, message: `${what} gets HTTP ${status}, not ${statuses[0]}`, evidence, fix });
    }
  }

  /** A server with no challenge at all fails only the `challenge` row, not every row. */
  private judgeChallenge(subject: string, what: string, status: number, challenge = ""): void {
    if (!this.matrix.discovery?.challenge) return;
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

/** `valid` is the reply that a valid credential gets for the same request. */
function resultOf(
  kind: string,
  response: AuthResponse,
  { statuses }: ExpectedRefusal,
  valid?: Reply,
): BadCredentialResult {
  const { reply } = response;
  const refused = statuses.includes(statusOf(reply)) || isUnavailable(reply);
  return {
    ...response,
    kind,
    accepted: isSuccess(reply) || (!refused && valid !== undefined && isSameAnswer(reply, valid)),
  };
}

async function tryMethods(
  expected: ExpectedRefusal,
  credential: RequestCredentials,
  session: AuthorizedSession,
  baselines: Baseline[],
): Promise<BadCredentialResult[]> {
  const results: BadCredentialResult[] = [];
  for (const { valid, ...request } of baselines) {
    const response = await session.request(request, credential);
    // If a valid credential is denied with the same status, the method may be closed to everyone, which proves nothing.
    if (response && !(isDenied(valid) && statusOf(response.reply) === statusOf(valid)))
      results.push(resultOf("a later request", response, expected, valid));
  }
  return results;
}

function describeServed(results: BadCredentialResult[]): string {
  const served = `the server serves ${results.map(({ request }) => request).join(", ")}`;
  const failed = results.find(({ reply }) => !isSuccess(reply));
  if (!failed) return served;
  return `${served}\n${failed.request} gets the same answer as with a valid credential: ${describeAnswer(failed.reply)}`;
}
