import { createHash } from "node:crypto";
import type { Caller } from "../config/callers.js";
import type { Settings } from "../config/settings.js";
import { workspaceTemplates } from "../config/settings.js";
import { namesIn } from "../config/variable-syntax.js";
import type { Era } from "../connection/in-process.js";
import type { ServerTarget } from "../connection/server-link.js";
import { NoVerdict } from "../core/errors.js";
import { partsOf } from "../core/json.js";
import { asText, shellLine, show } from "../core/text.js";
import { STATELESS } from "../protocol/revisions.js";
import { keepingCodeCoverage } from "./code-coverage.js";
import { authInfoOf, fixedHeadersOf } from "./credentials.js";
import type { RevisionChoice } from "./revisions.js";
import type { TestEnvironment } from "./test-environment.js";

/** How a caller gets the server that the settings name. An HTTP caller's `credentials` are left to be added. */
export function serverTargetOf(
  environment: TestEnvironment,
  caller: Caller,
  { revision }: RevisionChoice,
  variables = environment.variables,
): ServerTarget {
  const { settings, workspace, proxy } = environment;
  const { create, url, transport } = settings.server;
  const headers = fixedHeadersOf(environment, caller);
  const ownEnv =
    url === undefined ? Object.fromEntries(partsOf(caller.env).map(([name, value]) => [name, asText(value)])) : {};
  if (create) {
    const authInfo = authInfoOf(environment, caller);
    const context = {
      workspace: workspace.path,
      env: { ...environment.ownEnvironment(), ...ownEnv },
      ...(authInfo && { authInfo }),
    };
    const inProcess = {
      create: (era: Era) => create({ ...context, era }),
      stateless: revision === STATELESS,
      authInfo,
      headers,
      enter: proxy?.redirectDuring.bind(proxy),
    };
    return { inProcess, headers: {}, forceSse: false };
  }
  const launch = environment.serverLaunch(ownEnv, variables);
  return {
    launch: launch && url !== undefined ? keepingCodeCoverage(launch, workspace.folder) : launch,
    url: url === undefined ? undefined : httpUrl(variables.text(url)),
    headers,
    forceSse: transport === "sse",
  };
}

function httpUrl(address: string): URL {
  const url = URL.parse(address);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new NoVerdict(`the server's URL must start with http:// or https://, but is ${show(address)}`);
}

/** The command or URL before its variables are filled in, so it is the same in every workspace. */
export function labelOf({ server: { command = [], package: source, url, create } }: Settings): string {
  if (create) return "server.create";
  return [shellLine(source ? ["package", source.path, ...command] : command), url].filter(Boolean).join(" at ");
}

/** A hash of the server settings of the suite and the test. The config and the command line are left out: all tests share them. */
export function settingsKeyOf({ settings, project }: TestEnvironment): string {
  const own = settings.layers.filter((layer) => !layer.fromCommandLine && !project.config.includes(layer));
  const said = own
    .map(({ values: { server, env, workspace } }) => [server, env, workspace])
    .filter((parts) => parts.some(Boolean));
  const vars = namesIn(workspaceTemplates(settings), settings.vars).map((name) => settings.vars[name]);
  return createHash("sha256")
    .update(JSON.stringify([said, vars.filter((value) => value !== undefined)]))
    .digest("hex")
    .slice(0, 8);
}
