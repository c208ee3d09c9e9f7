import { describeRefusal } from "../../connection/reply.js";
import { NoVerdict, TestSkipped } from "../../core/errors.js";
import { shortList } from "../../core/text.js";
import { has, specPage } from "../../protocol/revisions.js";
import { probedRule } from "../../rules/probed.js";
import type { FindingDetails } from "../../rules/rule.js";
import { type Discovery, sameIssuer } from "../discovery.js";
import { BAD_KEYS, BAD_TOKENS, type BadCredential } from "./bad-credentials.js";
import { isDenied, takeBaselines } from "./baseline-replies.js";
import { type CredentialChecker, type ExpectedRefusal, isBearer, type RequestPhase } from "./credential-checker.js";
import { withoutSecret } from "./credential-headers.js";
import { listRequests, otherRequests } from "./harmless-requests.js";

export interface Row {
  name: string;
  run(checker: CredentialChecker): Promise<void>;
}

const BOTH: RequestPhase[] = ["opening", "later"];

export const valid: Row = {
  name: "valid",
  async run(checker) {
    const good = await checker.issue();
    const session = await checker.connect(good);
    const { handshake, stateless } = session.connection;
    const baselines = await takeBaselines(session, listRequests(handshake));
    // Some servers let anyone ping, so ping is only the fallback when no list answers.
    if (!baselines.some(({ valid }) => valid.result || isDenied(valid)))
      baselines.push(...(await takeBaselines(session, [{ method: stateless ? "server/discover" : "ping" }])));
    const first = baselines.find(({ valid }) => valid.result || isDenied(valid));
    if (!first)
      throw new NoVerdict("the server opens, but answers neither a list nor a ping", {
        fix: "Run `wiretrial check` for details.",
      });
    // Only the first request must be allowed: other methods may need extra scopes.
    if (isDenied(first.valid))
      throw checker.refused("a later request", `${first.method}: ${describeRefusal(first.valid)}`, first.valid);
    baselines.push(...(await takeBaselines(session, otherRequests(handshake))));
    const { client } = checker;
    const other =
      !checker.matrix.revisionChoice.revision && !stateless && !session.sse && (await client.statelessHandshake(good));
    if (other) {
      const requests = [...listRequests(other), ...otherRequests(other)];
      checker.matrix.stateless = {
        handshake: other,
        baselines: await takeBaselines(await client.connectStateless(good, other), requests),
      };
    }
    checker.matrix.baselines = baselines;
  },
};

/** A row that sends no credential. If the server accepts that, it also explains every bad credential that is accepted. */
const withoutCredential = (name: string, phase: RequestPhase, fix: string): Row => ({
  name,
  async run(checker) {
    const good = await checker.issue();
    const expected: ExpectedRefusal = { name, what: "a caller with no credential", statuses: [401], fix };
    await checker.attempt(expected, withoutSecret(good), await checker.connect(good), [phase], true);
  },
});

const missing = withoutCredential(
  "missing",
  "opening",
  "Reject every request that has no credential, including the first request.",
);
const later = withoutCredential(
  "later requests",
  "later",
  "Check the credential on every request, including GET and DELETE. A session id is not a credential.",
);

const challenge: Row = {
  name: "challenge",
  async run(checker) {
    if (checker.matrix.discovery?.open) throw new TestSkipped("the server does not refuse a caller with no token");
    const { revision } = (await checker.connect()).connection.handshake;
    const demanded = has(revision, "resourceMetadata");
    for (const error of challengeErrors(checker.matrix.discovery as Discovery, revision, checker.source.issuer))
      checker.report(probedRule("auth-challenge"), {
        ...error,
        severity: error.severity ?? (demanded ? "error" : "warning"),
      });
  },
};

function challengeErrors(discovery: Discovery, revision: string, issuer: string | undefined): FindingDetails[] {
  const { challenge, announced, address, error, authorizationServers } = discovery;
  const subject = "WWW-Authenticate";
  if (challenge === undefined)
    return [{ subject, message: "a caller with no token gets no 401 with a WWW-Authenticate header" }];
  if (!isBearer(challenge))
    return [{ subject, message: "the challenge is not for Bearer tokens", evidence: challenge }];
  if (error) return [error];
  if (!announced && has(revision, "announcedMetadata"))
    return [
      { subject, message: `the challenge has no resource_metadata, which ${revision} requires`, evidence: challenge },
    ];
  if (issuer === undefined || authorizationServers.some((each) => sameIssuer(each, issuer))) return [];
  const message = `the resource metadata sends clients to ${shortList(authorizationServers)}, and not to the issuer that the server was given`;
  return [
    {
      subject: "resource metadata",
      message,
      evidence: `at ${address}`,
      fix: 'List that issuer under "authorization_servers".',
    },
  ];
}

const refusing = (bad: BadCredential): Row => ({
  name: bad.name,
  async run(checker) {
    for (const credential of await bad.make(checker))
      await checker.attempt({ ...bad, what: credential.what ?? bad.what }, credential, await checker.connect(), BOTH);
  },
});

const anotherSubject: Row = {
  name: "another subject",
  async run(checker) {
    const session = await checker.connect();
    if (!session.session && !session.sse) throw new TestSkipped("the server keeps no sessions");
    const expected: ExpectedRefusal = {
      name: "another subject",
      what: "another user's token on this user's session",
      // A server may also say that it knows no such session.
      statuses: [403, 404, 401, 400],
      fix: "Store the token's subject when a session opens, and reject requests from any other subject on that session.",
      source: specPage("2025-11-25", "basic/security_best_practices#session-hijacking"),
    };
    await checker.attempt(expected, await checker.issue({ subject: "another-user" }), session, ["session"]);
  },
};

const revoked: Row = {
  name: "revoked",
  async run(checker) {
    const credential = await checker.issue();
    const session = await checker.connect(credential);
    await checker.source.revoke(credential);
    const fix = "Look up the credential on every request. With a cache, a revoked credential keeps working.";
    await checker.attempt(
      { name: "revoked", what: "a revoked credential", statuses: [401], fix },
      credential,
      session,
      BOTH,
    );
  },
};

/** The token rows that apply to an API key too, each with the entry of `supports` that it needs. */
const ALSO_FOR_KEYS: Record<string, string> = {
  expired: "expiresIn",
  "another audience": "resource",
  "without the scopes": "scopes",
};

/** `revoked` is last, since the user's `issue` may return the same credential each time. */
export function rowsOf(kind: "oauth" | "api-key", supports: readonly string[] = []): Row[] {
  if (kind === "oauth") return [valid, missing, later, challenge, ...BAD_TOKENS.map(refusing), anotherSubject, revoked];
  const honoured = BAD_TOKENS.filter(({ name }) => supports.includes(ALSO_FOR_KEYS[name] ?? ""));
  const subjects = supports.includes("subject") ? [anotherSubject] : [];
  return [valid, missing, later, ...[...BAD_KEYS, ...honoured].map(refusing), ...subjects, revoked];
}
