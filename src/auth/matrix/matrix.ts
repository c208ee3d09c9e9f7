import { TestSkipped } from "../../core/errors.js";
import type { Group } from "../../runner/test-group.js";
import type { TestRun } from "../../runner/test-run.js";
import { commandGroups } from "../../server/command-tests.js";
import type { ServerPlan, Session } from "../../server/session.js";
import type { Matrix } from "./credential-checker.js";
import { CredentialChecker } from "./credential-checker.js";
import type { CredentialSource } from "./credential-source.js";
import { CredentialTestClient, GuardedServer } from "./credential-test-client.js";
import { rowsOf, valid } from "./rows.js";

/** One test for each row, in each revision. They share a server. */
export function planMatrix(
  plan: ServerPlan,
  kind: "oauth" | "api-key",
  sourceOf: (session: Session) => CredentialSource,
  supports?: readonly string[],
): Group<Matrix>[] {
  const tests = rowsOf(kind, supports).map((row) => ({
    name: row.name,
    async run(matrix: Matrix, { owner }: TestRun) {
      if (row !== valid && matrix.baselines.length === 0) throw new TestSkipped(matrix.blocked);
      const client = new CredentialTestClient(matrix.session, await matrix.server.start(owner), owner);
      await row.run(new CredentialChecker(matrix, client, owner)).finally(() => client.close());
    },
  }));
  return commandGroups("auth", plan, tests, (session, revisionChoice) => ({
    session,
    revisionChoice,
    server: new GuardedServer(session),
    source: sourceOf(session),
    oauth: kind === "oauth",
    baselines: [],
    blocked: "the valid credential was not accepted, so a refusal proves nothing",
    unguarded: new Map(),
  }));
}
