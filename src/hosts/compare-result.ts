import type { Reply } from "../connection/reply.js";
import type { Finding } from "../core/finding.js";
import { at, type Json, listAt, parseJson, partsOf, textAt } from "../core/json.js";
import { asText, count, grouped, show } from "../core/text.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { hostAltered, hostDropped } from "../rules/real-hosts.js";
import { findingOf } from "../rules/rule.js";
import type { SeenResult } from "./apis/model-api.js";
import { bothVersions, keptLength, LEAST_KEPT } from "./compare-definitions.js";

/** How a result that reached the model differs from the server's. `id` is the host's. */
export function compareResult(id: string, subject: string, { result, error }: Reply, seen: SeenResult): Finding[] {
  const blocks = listAt(result, "content");
  const structured = at(result, "structuredContent");
  const texts = [
    textAt(error, "message"),
    ...blocks.map((block) => textAt(block, "text") ?? textAt(block, "resource", "text") ?? textAt(block, "uri")),
  ].flatMap((text) => text?.trim() || []);
  const images = blocks.filter((block) => at(block, "type") === "image").length;
  const altered = (message: string, evidence: string, fix?: string) => [
    findingOf(hostAltered, { subject, message, evidence, fix }),
  ];
  const got = `the model's:  ${show(seen.text, 300)}`;

  const hasStructured = structured !== undefined && holdsData(seen.text, structured);
  // Most servers send the same data twice, and one copy is enough.
  const isCopy = (text: string) =>
    hasStructured && canonicalJson(parseJson(text) ?? text) === canonicalJson(structured);
  const wanted =
    texts.length === 0 && structured !== undefined && !hasStructured ? [JSON.stringify(structured)] : texts;
  const parts = wanted.map((text) => longestKept(text, seen.text));
  const lost = parts.filter(({ text, kept }, index) => kept < text.length && !isCopy(wanted[index] ?? ""));
  const [first] = lost;
  if (!first)
    return seen.images < images
      ? altered(
          `${id} does not give the model the result's image`,
          `${seen.images} of ${count(images, "image")} reached it`,
        )
      : [];

  const cut = lost.find(({ kept }) => kept >= LEAST_KEPT);
  if (cut) {
    const sizes = `the model gets ${grouped(seen.text.length)} characters for ${grouped(wanted.join("").length)}`;
    return altered(
      `${id} cuts the result`,
      `${sizes}\n${bothVersions(cut.text, seen.text, cut.kept)}`,
      "Return less at a time: add paging, or a filter.",
    );
  }
  const evidence = `the server's: ${show(first.text, 300)}\n${got}`;
  if (hasStructured)
    return altered(
      `${id} gives the model only structuredContent, and not the text`,
      evidence,
      "Put everything that the model needs in both the text and structuredContent.",
    );
  if (lost.length < parts.length || seen.images > 0) return altered(`${id} leaves out a part of the result`, evidence);
  if (texts.length > 0 && seen.text.length >= LEAST_KEPT)
    return altered(
      `${id} gives the model a message of its own in place of the result`,
      evidence,
      "If the result is too long, add paging, or a filter.",
    );
  const fix = texts.length === 0 ? "Also return structuredContent as JSON in a text block." : undefined;
  return [findingOf(hostDropped, { subject, message: `${id} gives the model nothing of the result`, evidence, fix })];
}

/** A host may pass a text on as it is, or inside JSON. */
function longestKept(plain: string, seen: string): { text: string; kept: number } {
  const [asItIs, escaped] = [plain, JSON.stringify(plain).slice(1, -1)].map((text) => ({
    text,
    kept: keptLength(text, seen),
  })) as [Kept, Kept];
  return asItIs.kept < plain.length && escaped.kept > asItIs.kept ? escaped : asItIs;
}

type Kept = { text: string; kept: number };

/** Whether every key and value of some data is in a text, however that is laid out. */
function holdsData(text: string, data: Json): boolean {
  if (typeof data !== "object" || data === null)
    return text.includes(typeof data === "string" ? JSON.stringify(data).slice(1, -1) : asText(data));
  return partsOf(data).every(
    ([key, part]) => (typeof key === "number" || holdsData(text, key)) && holdsData(text, part),
  );
}
