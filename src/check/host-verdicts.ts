import type { HostReason, HostVerdict } from "../core/events.js";
import type { Finding } from "../core/finding.js";
import { textAt } from "../core/json.js";
import { count } from "../core/text.js";
import { nameOfItem, viewOf } from "../protocol/contract.js";
import { LIST_NAMES, LISTS } from "../protocol/messages.js";
import { DEFINITION_RULES } from "../rules/definitions/all.js";
import { checkHost, verdictOf } from "../rules/hosts/check-host.js";
import { type HostProfile, LIMIT_KEYS, type Surface } from "../rules/hosts/profile.js";
import type { TestRun } from "../runner/test-run.js";
import { INVENTED_URI, type Inventory } from "./inventory.js";
import { OFFICIAL_LISTS } from "./probes/official-client.js";

/** What a check saw in one revision. */
export interface RevisionResult {
  revision?: string;
  inventory?: Inventory;
  /** Its tests, by name. */
  testRuns: Map<string, TestRun>;
  /** Nothing showed that the server has `tools/call`. */
  callsUnproved: boolean;
}

/** A problem for each host that uses `surface`. Without a surface, it concerns the whole server. */
interface Problem extends HostReason {
  surface?: Surface;
}

/** Errors that do not affect every host: the server accepts or tells too much, or breaks a host's limit, which is reported separately. */
const NOT_FOR_ALL_HOSTS = [
  "request-envelope",
  "http-headers",
  "secret-leak",
  "host-incompatible",
  "result-size",
  "token-budget",
  ...Object.keys(LIMIT_KEYS),
];
/** Errors that do not stop ordinary use. */
const SURVIVABLE = [
  "stdout-noise",
  "unknown-method",
  "unknown-tool",
  "version-negotiation",
  "discover-fallback",
  "malformed-input",
  "client-isolation",
  "missing-resource",
  "omitted-arguments",
  "subscription",
];
/** Hosts work without these. */
const OPTIONAL: (Surface | undefined)[] = ["logging", "completions", "tasks"];

const SURFACE_OF_PREFIX = new Map<string | undefined, Surface>([
  ["tools", "tools"],
  ["resources", "resources"],
  ["prompts", "prompts"],
  ["completion", "completions"],
  ["logging", "logging"],
  ["tasks", "tasks"],
]);
const surfaceOfMethod = (method: string) => SURFACE_OF_PREFIX.get(method.split("/")[0]);

/** The reasons that follow from what the server lists. */
export function hostReasons(host: HostProfile, { contract, listings }: Inventory): HostReason[] {
  const { reasons } = checkHost(contract, host);
  const first = new Set(listings.tools?.pages[0]?.map((tool) => textAt(tool, "name")));
  const subjects = host.firstPageOnly ? contract.tools.map(nameOfItem).filter((name) => !first.has(name)) : [];
  const message = "the host reads only the first page of the tools";
  return subjects.length > 0 ? [...reasons, { effect: "incompatible", message, subjects }] : reasons;
}

/** A host's verdict from the server's definitions, its errors, and what the check could not judge. */
export function judgeHost(host: HostProfile, inventory: Inventory, all: RevisionResult[]): HostVerdict {
  const spoken = all.filter(({ revision }) => host.revisions?.some((each) => each === revision));
  const problems = (spoken.length > 0 ? spoken : all).flatMap((each) => [...errorsOf(each), ...unknownsOf(each)]);
  const reasons = problems.flatMap(({ surface, ...reason }): HostReason | [] => {
    if (!surface || (host.surfaces ?? ["tools"]).includes(surface)) return reason;
    if (host.surfaces || reason.effect === "unknown") return [];
    return { effect: "unknown", message: `the server has an error in its ${surface}, which the host may use` };
  });
  const distinct = new Map(reasons.map((reason) => [JSON.stringify(reason), reason]));
  return { ...verdictOf(host.id, [...hostReasons(host, inventory), ...distinct.values()]), version: host.version };
}

function errorsOf({ testRuns, inventory }: RevisionResult): Problem[] {
  return [...testRuns].flatMap(([name, { faults }]) =>
    faults.flatMap((finding): Problem | [] => {
      const { rule, severity, subject } = finding;
      if (severity !== "error" || NOT_FOR_ALL_HOSTS.includes(rule)) return [];
      const surface = surfaceOf(finding, inventory);
      const provoked = rule === "process-crash" && subject === name && name !== "official-client";
      const effect = provoked || SURVIVABLE.includes(rule) || OPTIONAL.includes(surface) ? "degraded" : "incompatible";
      return { surface, effect, message: `the server has the error ${rule}` };
    }),
  );
}

function surfaceOf({ rule, subject }: Finding, inventory: Inventory | undefined): Surface | undefined {
  if (rule === "stdout-noise" || rule === "process-crash") return undefined;
  if (rule === "app-view" || inventory?.views.has(subject)) return "apps";
  if (inventory?.samples.resources.has(subject) || subject === INVENTED_URI) return "resources";
  const isTool = inventory?.contract.tools.some((tool) => nameOfItem(tool) === subject);
  const isAboutDefinition = DEFINITION_RULES.some(({ id }) => id === rule);
  if (inventory?.samples.prompts.has(subject) && !(isTool && isAboutDefinition)) return "prompts";
  if (isAboutDefinition) return "tools";
  const list = LIST_NAMES.find((name) => OFFICIAL_LISTS[name] === subject);
  return surfaceOfMethod(list ? LISTS[list].method : subject);
}

function unknownsOf({ inventory, testRuns, callsUnproved }: RevisionResult): Problem[] {
  const unknown = (surface: Surface | undefined, message: string): Problem => ({ surface, effect: "unknown", message });
  const errored = [...testRuns].filter(([, { outcome }]) => outcome === "errored");
  const unknowns = errored.flatMap(([name]) =>
    name === "unknown-tool" && callsUnproved ? [] : unknown(undefined, `the test "${name}" errored`),
  );
  if (!inventory) return unknowns;
  const { contract, advertised, views, renderedViews } = inventory;
  const unread = new Set(contract.tools.flatMap((tool) => viewOf(tool) ?? []).filter((uri) => !views.get(uri)));
  const unrendered = [...views.keys()].filter((uri) => !unread.has(uri) && !renderedViews.has(uri));
  return [
    unknowns,
    unrendered.length > 0 ? unknown("apps", `${count(unrendered.length, "view")} could not be rendered in full`) : [],
    callsUnproved ? unknown("tools", "nothing shows that the server's tools can be called") : [],
    unread.size > 0 ? unknown("apps", `${count(unread.size, "view")} could not be checked`) : [],
    [...advertised].flatMap(([method, reply]) => {
      const surface = surfaceOfMethod(method);
      return reply || !surface ? [] : unknown(surface, `${method} gets no answer`);
    }),
  ].flat();
}
