import type { JsonObject } from "../core/json.js";
import type { Scenario } from "./runner.js";

/** The scenarios that suit any server, each with the capabilities that it needs. All others call the runner's own fixtures. */
const GENERAL = new Map<string, string[]>([
  ["server-initialize", []],
  ["server-session-lifecycle", []],
  ["server-sse-multiple-streams", ["tools"]],
  ["dns-rebinding-protection", []],
  ["http-header-validation", ["tools"]],
  ["ping", []],
  ["logging-set-level", ["logging"]],
  ["tools-list", ["tools"]],
  ["resources-list", ["resources"]],
  ["prompts-list", ["prompts"]],
  ["sep-2164-resource-not-found", ["resources"]],
  ["caching", ["tools", "resources", "prompts"]],
]);

/** Scenarios and single checks about HTTP itself, which behind the bridge would be the bridge's. */
const ABOUT_HTTP = /session|sse-|dns-|header|^server-stateless$/;

export const isAboutHttp = (id: string) => ABOUT_HTTP.test(id);

export const needsFixtures = ({ name }: Scenario) => !GENERAL.has(name);

export function undeclared({ name }: Scenario, capabilities: JsonObject): string[] {
  return GENERAL.get(name)?.filter((capability) => !capabilities[capability]) ?? [];
}
