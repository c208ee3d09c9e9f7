import type { HostReason, HostVerdict } from "../core/events.js";
import { listAt, objectAt, textAt } from "../core/json.js";
import { count } from "../core/text.js";
import { isLoopback } from "../environment/loopback.js";
import { viewOf } from "../protocol/contract.js";
import { CHATGPT_DIRECTORY } from "../rules/directories/chatgpt.js";
import { CLAUDE_DIRECTORY } from "../rules/directories/claude.js";
import { type Directory, directoryCriterion, type SignIn, type Submission } from "../rules/directories/criterion.js";
import { verdictOf } from "../rules/hosts/check-host.js";
import type { DIRECTORY_IDS } from "../rules/hosts/profiles.js";
import type { FindingDetails } from "../rules/rule.js";
import type { Inventory } from "./inventory.js";

export const DIRECTORIES = new Map<string, Directory>(
  Object.entries({
    "claude-directory": CLAUDE_DIRECTORY,
    "chatgpt-directory": CHATGPT_DIRECTORY,
  } satisfies Record<(typeof DIRECTORY_IDS)[number], Directory>),
);

/** ChatGPT also takes a view that is named under a key of its own. */
const viewUrisOf = ({ tools }: Submission["contract"]) =>
  new Set(tools.flatMap((tool) => viewOf(tool) ?? textAt(tool, "_meta", "openai/outputTemplate") ?? []));

export function submissionOf({ contract, transport, url, views, samples }: Inventory, signIn?: SignIn): Submission {
  const metas = [...viewUrisOf(contract)].flatMap((uri) => {
    const [content] = listAt((views.get(uri) ?? samples.resources.get(uri))?.result, "contents");
    const listed = contract.resources.find((resource) => resource.uri === uri);
    return content ? [[uri, { ...objectAt(listed, "_meta"), ...objectAt(content, "_meta") }] as const] : [];
  });
  return { contract, transport, signIn, publicUrl: url && !isLoopback(url) ? url : undefined, views: new Map(metas) };
}

/** The criteria that a server misses. There are none if `id` is not a directory's. */
export function missedCriteria(id: string, submission: Submission): FindingDetails[] {
  const { criteria = [], date } = DIRECTORIES.get(id) ?? {};
  return criteria.flatMap(({ find, severity, fix, source }) =>
    find(submission).map((details) => ({
      ...details,
      message: `${details.message} (a criterion of ${id})`,
      severity,
      fix,
      source: `${source}, ${date}`,
    })),
  );
}

/** Adds a directory's criteria to the verdict that the server has as for any host. */
export function withCriteria(verdict: HostVerdict, inventory: Inventory, signIn?: SignIn): HostVerdict {
  const { host } = verdict;
  const directory = DIRECTORIES.get(host);
  if (!directory) return verdict;
  const submission = submissionOf(inventory, signIn);
  const missed = directory.criteria.flatMap(({ find, severity, source }) =>
    find(submission).map(
      ({ subject, message }): HostReason => ({
        effect: severity ? "degraded" : "incompatible",
        message,
        rule: directoryCriterion.id,
        subjects: [subject],
        source,
        date: directory.date,
      }),
    ),
  );
  return { ...verdictOf(host, [...verdict.reasons, ...missed, ...unjudged(submission)]), manual: directory.manual };
}

function unjudged({ contract, views, transport, signIn }: Submission): HostReason[] {
  const unread = viewUrisOf(contract).size - views.size;
  return [
    unread > 0 && `${count(unread, "view")} could not be read`,
    transport !== "stdio" && !signIn && "the probe auth-challenge did not show how clients sign in",
  ].flatMap((message) => (message ? { effect: "unknown", message } : []));
}
