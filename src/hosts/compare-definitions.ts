import { type Finding, listAsEvidence } from "../core/finding.js";
import { type JsonObject, stringsIn, textAt } from "../core/json.js";
import { CUT, clip, count, grouped, show } from "../core/text.js";
import { hostAltered, hostDropped } from "../rules/real-hosts.js";
import { findingOf } from "../rules/rule.js";
import type { HostAdapter } from "./adapters/adapter.js";
import type { SeenTool } from "./apis/model-api.js";
import { lostFacts } from "./lost-constraints.js";
import { plainName } from "./match-tools.js";

/** How much of the start of `text` is found in `seen`. */
export function keptLength(text: string, seen: string): number {
  let [least, most] = [0, text.length];
  while (least < most) {
    const middle = Math.ceil((least + most) / 2);
    if (seen.includes(text.slice(0, middle))) least = middle;
    else most = middle - 1;
  }
  return least;
}

/** Both versions of a text, around the place at which the model's ends. */
export function bothVersions(text: string, seen: string, kept: number): string {
  const from = Math.max(0, kept - 60);
  const start = kept === 0 ? 0 : seen.indexOf(text.slice(0, kept)) + from;
  const lead = from > 0 ? CUT : "";
  return `the server's: ${lead}${show(text.slice(from, from + 300), 200)}\nthe model's:  ${lead}${show(seen.slice(start, start + 300), 200)}`;
}

/** Shorter matches are chance. */
export const LEAST_KEPT = 20;

function cutText(id: string, what: string, subject: string, whole: string | undefined, seen: string): Finding[] {
  const text = whole?.trim() ?? "";
  const kept = keptLength(text, seen);
  if (kept === text.length) return [];
  const isCut = kept >= LEAST_KEPT;
  const message = isCut
    ? `${id} cuts ${what} after ${count(kept, "character")}`
    : `${id} does not give the model ${what}`;
  const evidence = `it has ${grouped(text.length)} characters\n${isCut ? bothVersions(text, seen, kept) : `the server's: ${show(text, 200)}`}`;
  return [
    findingOf(hostAltered, {
      subject,
      message,
      evidence,
      fix: "Put what matters first, and move the rest to a resource or to the tool's result.",
    }),
  ];
}

/** The finding for a tool that the model does not get. `others` are the tools that it gets. */
export function droppedTool(tool: JsonObject, others: JsonObject[], { id }: HostAdapter): Finding {
  const subject = textAt(tool, "name") ?? "";
  const twin = others
    .map((other) => textAt(other, "name") ?? "")
    .find((name) => plainName(name) === plainName(subject));
  const evidence =
    twin === undefined
      ? `its name has ${count(subject.length, "character")}, and its input schema is ${show(tool.inputSchema, 300)}`
      : `with its characters replaced, its name is the same as that of ${twin}`;
  return findingOf(hostDropped, { subject, message: `${id} does not offer this tool to the model`, evidence });
}

/** How a tool that the model gets differs from the server's. */
export function compareTool(tool: JsonObject, seen: SeenTool, { id, prefix }: HostAdapter): Finding[] {
  const subject = textAt(tool, "name") ?? "";
  const findings = cutText(id, "the description", subject, textAt(tool, "description"), seen.description);
  const lost = lostFacts(tool.inputSchema, seen);
  if (lost.length > 0) {
    const { evidence, items } = listAsEvidence(
      lost.map(({ shown }) => shown),
      4,
      "lost: ",
    );
    const model =
      seen.schema === undefined
        ? clip(seen.description.slice(seen.description.lastIndexOf("declare ")).replace(/\s+/g, " "), 400)
        : show(seen.schema, 400);
    findings.push(
      findingOf(hostAltered, {
        subject,
        message: `${id} leaves out a part of the input schema`,
        evidence: `${evidence}\nthe server's: ${show(tool.inputSchema, 400)}\nthe model's:  ${model}`,
        items,
      }),
    );
  }
  if (seen.name !== prefix + subject)
    findings.push(
      findingOf(hostAltered, {
        subject,
        severity: "note",
        message: `${id} renames the tool`,
        evidence: `the model calls it ${seen.name}`,
        fix: "No change is needed unless a description refers to the tool by its name.",
      }),
    );
  return findings;
}

/** A host may put the instructions anywhere in its request, or into the description of each tool. */
export function compareInstructions(
  instructions: string | undefined,
  request: JsonObject,
  tools: SeenTool[],
  { id }: HostAdapter,
): Finding[] {
  // A host may indent them.
  const unindented = (text: string) => text.replace(/^[ \t]+/gm, "");
  return cutText(
    id,
    "the server's instructions",
    "instructions",
    instructions && unindented(instructions),
    unindented([...stringsIn(request), tools[0]?.description].join("\n")),
  );
}
