import { InvalidInput, type Problem } from "../../core/errors.js";
import { at, type Json, partsOf } from "../../core/json.js";
import type { LocatedValue } from "../files/located-value.js";

const words = (text: string) => text.trim().split(/\s+/);

const SUPPORTED = words(`
  type transport transportType command args cwd env environment envFile env_vars url serverUrl httpUrl
  headers http_headers env_http_headers bearer_token_env_var startup_timeout_sec startup_timeout_ms
`);

/** These tell the host what to show, allow or wait for. The server is the same without them. */
const FOR_THE_HOST = words(`
  name id title description comment note notes icon version gallery source dev role
  enabled disabled required alwaysLoad timeout tool_timeout_sec supports_parallel_tool_calls
  trust autoApprove alwaysAllow default_tools_approval_mode watchPaths
  tools includeTools excludeTools disabledTools enabled_tools disabled_tools
`);
const COMMENT = /^([_$#]|\/\/|x-)/;

/** These make the host fetch credentials from a person, a cloud account or a program. */
const FOR_SIGNING_IN = words(`
  oauth auth scopes oauth_resource authProviderType targetAudience targetServiceAccount
  headersHelper http_headers_helper bearer_token
`);

const NOT_POSSIBLE = new Map([
  ["sandboxEnabled", "runs the server in the host's sandbox"],
  ["sandbox", "runs the server in the host's sandbox"],
  ["experimental_environment", "runs the server on another machine"],
  ["tcp", "connects over WebSocket"],
]);

const OTHER_WAY = "Remove the key from a copy of the file, or name the server with -- COMMAND or --url.";

/** A key that is off or empty has no effect. */
function hasNoEffect(key: string, value: Json): boolean {
  if (key === "experimental_environment") return value === "local";
  if (at(value, "enabled") === false) return true;
  return typeof value === "object" ? partsOf(value).length === 0 : value === false || value === "";
}

/** Refuses each key that we cannot apply, since we would test a different server than the host runs. Unknown keys are refused too. */
export function refuseUnsupportedKeys(entry: LocatedValue, hasHeaders: boolean): void {
  const problems = Object.keys(entry.value ?? {}).flatMap((key): Problem[] => {
    if (SUPPORTED.includes(key) || FOR_THE_HOST.includes(key) || COMMENT.test(key)) return [];
    if (hasNoEffect(key, at(entry.value, key) ?? null)) return [];
    const refuse = (message: string, fix: string) => [entry.problem({ at: [key], onKey: true, message, fix })];
    if (FOR_SIGNING_IN.includes(key)) {
      const fix = "Give them with --header 'Authorization: …', or name the server with --url.";
      return hasHeaders ? [] : refuse(`"${key}" makes the host fetch credentials, which --from cannot do`, fix);
    }
    const effect = NOT_POSSIBLE.get(key);
    if (effect) return refuse(`"${key}" ${effect}, which --from cannot do`, OTHER_WAY);
    return refuse(`unknown key "${key}", which may change the server`, OTHER_WAY);
  });
  if (problems.length > 0) throw new InvalidInput(...problems);
}
