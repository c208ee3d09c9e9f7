import { describeFailure, type Reply } from "../connection/reply.js";
import { withoutRepeats } from "../connection/server-lists.js";
import { TestSkipped } from "../core/errors.js";
import { at, isObject, listAt } from "../core/json.js";
import { count, show } from "../core/text.js";
import type { Contract } from "../protocol/contract.js";
import { ERROR_CODES, LIST_NAMES, LISTS, META, SUBSCRIPTIONS } from "../protocol/messages.js";
import { STATELESS, specPage } from "../protocol/revisions.js";
import { FUZZ_RULES } from "../rules/fuzz.js";
import { probedRule } from "../rules/probed.js";
import type { FindingDetails, Rule } from "../rules/rule.js";
import { subscription } from "../rules/watched/subscription.js";
import { type Inventory, lacksMethod } from "./inventory.js";
import { missingResource, omittedArguments, unreadableItem } from "./sample-rules.js";

/** The advertised methods that clients cannot work without. */
const RELIED_ON = ["resources/read", "prompts/get", "logging/setLevel"];

const listsOf = ({ listings }: Inventory) =>
  LIST_NAMES.flatMap((name) => (listings[name] ? { name, ...LISTS[name], listing: listings[name] } : []));

const notFound = (reply?: Reply) => reply?.error?.code === ERROR_CODES.methodNotFound;

function capabilityUnimplemented(inventory: Inventory): FindingDetails[] {
  const lists = listsOf(inventory).flatMap(({ name, method, capability, listing: { last } }): FindingDetails[] => {
    if (last.result) return [];
    const about = { subject: method, evidence: describeFailure(last) };
    if (notFound(last)) {
      return [
        {
          ...about,
          severity: name === "templates" ? "warning" : "error",
          message: `the server declares ${capability}, but does not have ${method}`,
        },
      ];
    }
    // Resources and prompts often come from a backend that is absent in a check.
    const fix = "If the list needs a backend that is not available in this run, you can ignore this finding.";
    return [{ ...about, severity: name === "tools" ? "error" : "warning", message: `${method} returns an error`, fix }];
  });
  return [
    ...lists,
    ...[...inventory.advertised].flatMap(
      ([method, reply]) => unimplementedMethod(method, reply, inventory.contract) ?? [],
    ),
  ];
}

function unimplementedMethod(
  subject: string,
  reply: Reply | undefined,
  { resources, templates, prompts }: Contract,
): FindingDetails | undefined {
  // A client never reads, gets or completes if the server lists nothing to use the method on.
  const targets = {
    resources: resources.length + templates.length,
    prompts: prompts.length,
    completion: prompts.length + templates.length,
  };
  if (at(targets, subject.split("/")[0] ?? "") === 0) return undefined;
  // The rule `subscription` reports that.
  if (subject === SUBSCRIPTIONS.listen && !reply) return undefined;
  const [promise, fix] =
    subject === "ping"
      ? [
          "speaks a revision with ping",
          "Answer with an empty result. Otherwise a client may assume that the server is down.",
        ]
      : ["declares the capability"];
  if (!reply)
    return { subject, severity: "warning", message: `the server ${promise}, but ${subject} gets no answer`, fix };
  if (!lacksMethod(subject, reply)) return undefined;
  return {
    subject,
    severity: RELIED_ON.includes(subject) ? "error" : "warning",
    message: `the server ${promise}, but does not have ${subject}`,
    evidence: describeFailure(reply),
    fix,
  };
}

function capabilityUndeclared(inventory: Inventory): FindingDetails[] {
  const { capabilities } = inventory.handshake;
  const evidence = `capabilities ${show(capabilities)}`;
  const lists = listsOf(inventory).flatMap(({ name, method, capability, listing }) => {
    const message = `the server lists ${count(listing.items.length, name.slice(0, -1))}, but does not declare ${capability}`;
    return capabilities[capability] ? [] : { subject: method, message, evidence };
  });
  if (listAt(inventory.undeclaredCompletion?.result, "completion", "values").length === 0) return lists;
  const message = "the server completes arguments, but does not declare completions";
  return [...lists, { subject: "completion/complete", severity: "warning", message, evidence }];
}

function cacheScopes(inventory: Inventory): FindingDetails[] {
  const mixed = listsOf(inventory).filter(({ listing }) => listing.cacheScopes.size > 1);
  return mixed.map(({ method, listing }) => ({
    subject: method,
    severity: "warning",
    message: `the pages of ${method} differ in their cacheScope`,
    evidence: show([...listing.cacheScopes]),
    fix: "Give every page of a list the same `cacheScope`.",
    source: specPage("2026-07-28", "server/utilities/caching"),
  }));
}

function unacknowledged({ advertised }: Inventory): FindingDetails[] {
  const subject = SUBSCRIPTIONS.listen;
  if (!advertised.has(subject)) throw new TestSkipped(`the server declares no change notifications in ${STATELESS}`);
  if (advertised.get(subject)) return [];
  const fix = `Send ${SUBSCRIPTIONS.acknowledged} at once, with the request's id under \`_meta["${META.subscription}"]\`. Clients wait for it.`;
  return [{ subject, severity: "error", message: `${subject} is never acknowledged`, fix }];
}

function pagination(inventory: Inventory): FindingDetails[] {
  return listsOf(inventory).flatMap(({ method, listing }): FindingDetails[] => {
    if (listing.endless) return [{ subject: method, message: `${method} ${listing.endless}` }];
    const repeats = listing.items.filter(isObject).length - withoutRepeats(listing).length;
    return repeats > 0
      ? [
          {
            subject: method,
            severity: "warning",
            message: `${method} repeats ${count(repeats, "item")} on later pages`,
          },
        ]
      : [];
  });
}

/** The rules that are judged from the inventory alone, with no further requests. */
export const INVENTORY_RULES: [Rule, (inventory: Inventory) => FindingDetails[]][] = [
  [probedRule("capability-unimplemented"), capabilityUnimplemented],
  [probedRule("capability-undeclared"), capabilityUndeclared],
  [probedRule("pagination"), (inventory) => [...pagination(inventory), ...cacheScopes(inventory)]],
  [probedRule("missing-resource"), missingResource],
  [probedRule("unreadable-item"), unreadableItem],
  [FUZZ_RULES.omittedArguments, omittedArguments],
  [subscription, unacknowledged],
];
