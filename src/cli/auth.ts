import { configuredSource } from "../auth/matrix/credential-source.js";
import { planMatrix } from "../auth/matrix/matrix.js";
import { realIssuerSource } from "../auth/matrix/real-issuer-source.js";
import { loginFilesFor } from "../config/auth-logins.js";
import { NEEDS_AUTH, NEEDS_HTTP } from "../config/auth-problems.js";
import { earlyVariables } from "../config/project.js";
import { InvalidInput } from "../core/errors.js";
import { openProject } from "../features.js";
import { countTests } from "../runner/test-group.js";
import { execute } from "./execute.js";
import { layersOf } from "./flags.js";
import type { Invocation, SharedFlags } from "./invocation.js";
import { planServer } from "./server-plan.js";

/** `wiretrial auth`. */
export async function authCommand(flags: SharedFlags, invocation: Invocation): Promise<number> {
  const over = await layersOf(flags, invocation);
  const project = await openProject(invocation, flags);
  const plan = planServer(project, over, ["auth"], flags, invocation);
  const { server, auth, vars } = plan.settings;
  const url = URL.parse(earlyVariables(project, vars).text(server.url ?? ""));
  const hasCredentials = auth !== undefined || (url !== null && loginFilesFor(project.env, url).length > 0);
  const problems = [...(server.url === undefined ? [NEEDS_HTTP] : []), ...(hasCredentials ? [] : [NEEDS_AUTH])];
  if (problems.length > 0) throw new InvalidInput(...problems);
  const source = auth && auth.clientId === undefined ? configuredSource : realIssuerSource;
  const groups = planMatrix(plan, auth?.kind ?? "oauth", source);
  const planned = countTests(groups);
  return execute(
    { command: "auth", planned, perform: (run) => run.groups(groups, { workers: 1 }) },
    plan,
    flags,
    invocation,
  );
}
