import { configuredSource } from "../auth/matrix/credential-source.js";
import { planMatrix } from "../auth/matrix/matrix.js";
import { realIssuerSource } from "../auth/matrix/real-issuer-source.js";
import { loginFilesFor } from "../config/auth-logins.js";
import { NEEDS_AUTH, NEEDS_HTTP } from "../config/auth-problems.js";
import { defaultCaller } from "../config/callers.js";
import { placeWithoutFile } from "../config/files/located-value.js";
import { earlyVariables, type Project } from "../config/project.js";
import type { Layer, Settings } from "../config/settings.js";
import { InvalidInput } from "../core/errors.js";
import { isSecretName } from "../core/secret-detection.js";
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
  const given = planServer(project, over, ["auth"], flags, invocation);
  const key = given.settings.auth ? undefined : callersKey(given.settings, project);
  const plan = key ? planServer(project, [...over, key], ["auth"], flags, invocation) : given;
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

/** The credential in the headers of the caller that `--as` names, as an `auth` setting. */
function callersKey(settings: Settings, { cwd }: Project): Layer | undefined {
  const [header, key] =
    Object.entries(defaultCaller(settings).headers ?? {}).find(([name]) => isSecretName(name)) ?? [];
  if (header === undefined) return undefined;
  const values = { auth: { kind: "api-key" as const, header, key: `${key}`, scheme: "" } };
  return { values, folder: cwd, place: placeWithoutFile(values, () => "--as") };
}
