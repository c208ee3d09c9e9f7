import type { Connection } from "../connection/connection.js";
import type { Handshake } from "../connection/handshake.js";
import type { Reply } from "../connection/reply.js";
import { contractOf, type Listings, withoutRepeats } from "../connection/server-lists.js";
import type { TransportName } from "../core/events.js";
import type { Finding } from "../core/finding.js";
import { at, type JsonObject, textAt } from "../core/json.js";
import { onlyFindings } from "../core/request-owner.js";
import { type Contract, nameOfItem, viewOf } from "../protocol/contract.js";
import { ERROR_CODES, LIST_NAMES, LISTS, SUBSCRIPTIONS } from "../protocol/messages.js";
import { has } from "../protocol/revisions.js";
import type { Session } from "../server/session.js";
import { isViewUri } from "../views/view-resource.js";
import { Asker } from "./asker.js";
import { completionParams, type Samples, samplePrompts, sampleResources } from "./samples.js";

/** What one ordinary connection shows of a server. Rules that read it need no connection of their own. */
export interface Inventory {
  handshake: Handshake;
  transport: TransportName;
  url?: URL;
  startMs: number;
  contract: Contract;
  listings: Listings;
  /** The reply to one harmless request for each method that the revision or a declared capability requires. */
  advertised: Map<string, Reply | undefined>;
  /** The replies to reading each MCP Apps view. */
  views: Map<string, Reply | undefined>;
  /** The views that ran in a browser, with all their code and data. The test `app-view` fills it. */
  renderedViews: Set<string>;
  /** The reply to completing a prompt's argument, if the server does not declare that it can. */
  undeclaredCompletion?: Reply;
  samples: Samples;
}

export const INVENTED = "wiretrial-does-not-exist";
export const INVENTED_URI = `${INVENTED}://nothing`;
const MAX_VIEWS = 100;
const REPLY_RULES = ["no-response", "invalid-message", "stray-response", "http-response"];

/** Findings that later tests of `check` report in more detail. For example, `tool-schema` names each tool. */
export const isReportedLater = ({ rule, kind }: Finding) =>
  ["pagination", "capability-unimplemented"].includes(rule) || kind === "invalid-tool-schema";

export async function takeInventory({ server, environment, scope }: Session, timeoutMs: number): Promise<Inventory> {
  const { owner } = scope.host;
  const connection = await server.connection(owner);
  const { handshake, startMs, link } = connection;
  const { capabilities } = handshake;
  const briefly = (counts: (finding: Finding) => boolean) => {
    const sink = onlyFindings((finding) => counts(finding) && !isReportedLater(finding));
    return new Asker(connection, { ...owner, sink }, link.limits.optionalAnswerMs);
  };
  const ordinary = new Asker(connection, owner, timeoutMs);
  // The later tests report a timeout of these, with a severity that suits the short wait.
  const declared = briefly(({ kind }) => kind !== "timeout");
  // No client sends these, so their replies may have any shape. Other faults still count.
  const undeclared = briefly(({ rule }) => !REPLY_RULES.includes(rule));
  const using = <T>(asker: Asker, work: () => Promise<T>) => scope.during(asker.owner, work);

  const listings: Listings = {};
  for (const name of LIST_NAMES) if (capabilities[LISTS[name].capability]) listings[name] = await ordinary.list(name);
  const viewUris = [...new Set(withoutRepeats(listings.tools).flatMap((tool) => viewOf(tool) ?? []))].filter(isViewUri);
  const views = await ordinary.each(viewUris.slice(0, MAX_VIEWS).map((uri) => [uri, "resources/read", { uri }]));
  const advertised = await using(declared, () =>
    declared.each(advertisedRequests(connection).map(([method, params]) => [method, method, params])),
  );
  const [undeclaredCompletion] = await using(undeclared, () =>
    Promise.all([
      completeUndeclared(handshake, withoutRepeats(listings.prompts), undeclared),
      ...LIST_NAMES.filter((name) => !capabilities[LISTS[name].capability]).map(async (name) => {
        const listing = await undeclared.list(name);
        if (listing?.items.length) listings[name] = listing;
      }),
    ]),
  );
  const contract = contractOf(handshake, listings, environment.settings.needs);
  // These come last, since they run the server's own code, which may wait for a backend.
  const unread = contract.resources.filter(({ uri }) => !views.has(`${uri}`));
  const samples = await using(declared, async () => ({
    prompts: await samplePrompts(contract, declared.forSample()),
    resources: await sampleResources(unread, declared.forSample()),
  }));
  const transport = link.rpc.transport.name;
  const { url } = link.target;
  return {
    handshake,
    transport,
    url,
    startMs,
    contract,
    listings,
    advertised,
    views,
    renderedViews: new Set(),
    undeclaredCompletion,
    samples,
  };
}

async function completeUndeclared({ capabilities, revision }: Handshake, prompts: JsonObject[], asker: Asker) {
  const prompt = prompts.find((each) => textAt(each, "arguments", 0, "name"));
  if (!prompt || capabilities.completions || !has(revision, "completionsCapability")) return undefined;
  const params = completionParams(nameOfItem(prompt), `${at(prompt, "arguments", 0, "name")}`);
  return asker.request("completion/complete", params);
}

/** Some servers answer -32601 for our invented name or URI, not for the method. These requests contain no invented name. */
const WITHOUT_INVENTED_NAME = ["ping", "logging/setLevel", "tasks/list", SUBSCRIPTIONS.listen];

/** Whether a reply says that the server does not have the method at all. */
export function lacksMethod(method: string, { error }: Reply): boolean {
  if (error?.code !== ERROR_CODES.methodNotFound) return false;
  const said = textAt(error, "message") ?? "";
  if (WITHOUT_INVENTED_NAME.includes(method)) return true;
  return !said.includes(INVENTED) && (said.includes(method) || /method|not (supported|implemented)/i.test(said));
}

/** No request names anything that exists, so none can reach the server's backend. */
function advertisedRequests({ handshake: { capabilities, revision }, stateless }: Connection): [string, JsonObject][] {
  const uri = INVENTED_URI;
  const subscribes = !stateless && at(capabilities, "resources", "subscribe");
  // Asks for one kind of change only, so that any other shows as not asked for.
  const changing = ["tools", "prompts", "resources"].find((list) => at(capabilities, list, "listChanged"));
  const notifications = changing ? { [`${changing}ListChanged`]: true } : { resourceSubscriptions: [uri] };
  const requests: [unknown, string, JsonObject][] = [
    [!stateless, "ping", {}],
    [stateless && (changing ?? at(capabilities, "resources", "subscribe")), SUBSCRIPTIONS.listen, { notifications }],
    [capabilities.resources, "resources/read", { uri }],
    [capabilities.prompts, "prompts/get", { name: INVENTED, arguments: {} }],
    [capabilities.completions, "completion/complete", completionParams(INVENTED, "a")],
    [!stateless && capabilities.logging, "logging/setLevel", { level: "error" }],
    [subscribes, "resources/subscribe", { uri }],
    [subscribes, "resources/unsubscribe", { uri }],
    [!stateless && has(revision, "tasks") && at(capabilities, "tasks", "list"), "tasks/list", {}],
  ];
  return requests.flatMap(([declared, method, params]) => (declared ? [[method, params]] : []));
}
