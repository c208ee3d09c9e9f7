import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Project } from "../config/project.js";
import { at, type Json, listAt, textAt } from "../core/json.js";
import { parseData, withExactNumbers } from "../core/json-data.js";
import { count } from "../core/text.js";
import { describeFileError } from "../environment/file-error.js";
import type { Observation } from "../expectations/observation.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { textsOf } from "../protocol/messages.js";
import { inert, type Paint } from "../report/paint.js";

/** The file's ending comes from this list, never from the server, so that no reply can make a program or a page. */
const ENDINGS = new Map(
  Object.entries({
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/svg+xml": "svg",
    "audio/wav": "wav",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg",
    "application/pdf": "pdf",
    "application/gzip": "gz",
    "application/zip": "zip",
    "text/plain": "txt",
  }),
);

type Place = Pick<Project, "out" | "cwd" | "redactor">;

/** JSON without its secrets, indented, and with every digit that the server sent. */
export function formatJson(value: Json, { redactor }: Place): string {
  return JSON.stringify(redactor.value(withExactNumbers(value)), null, 2)
    .replace(/\{\n *"\$number": "(-?[\d.e+-]+)"\n *\}/gi, "$1")
    .replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]/g, inert)
    .concat("\n");
}

/** A reply as a person reads it. Images, audio and other binary data are saved to files, and their paths shown. */
export function formatReply({ result, error }: Observation, place: Place, paint: Paint): string {
  if (error?.code !== undefined) return result === undefined ? "" : formatJson(result, place);
  const block = (each: Json) => formatBlock(each, place, paint);
  const contents = listAt(result, "contents");
  const structured = at(result, "structuredContent");
  const isRepeated = () => textsOf(result).some((text) => canonicalJson(jsonIn(text)) === canonicalJson(structured));
  return [
    ...listAt(result, "content").map(block),
    ...contents.map((each) => (contents.length > 1 ? block({ type: "resource", resource: each }) : block(each))),
    ...listAt(result, "messages").flatMap((message) => [
      label(`${at(message, "role")}:`, paint),
      ...[at(message, "content") ?? []].flat().map(block),
    ]),
    ...(structured === undefined || isRepeated() ? [] : [formatJson(structured, place)]),
  ].join("");
}

const label = (text: string, paint: Paint) => `${paint("dim", inert(text))}\n`;

const jsonIn = (text: string) => (/^\s*[[{]/.test(text) ? parseData(text) : undefined);

function formatBlock(block: Json, place: Place, paint: Paint): string {
  const note = (text: string) => label(place.redactor.text(`[${text}]`), paint);
  const [text, binary, resource] = [
    textAt(block, "text"),
    textAt(block, "data") ?? textAt(block, "blob"),
    at(block, "resource"),
  ];
  if (resource) return note(`resource ${at(resource, "uri")}`) + formatBlock(resource, place, paint);
  if (at(block, "type") === "resource_link") return note(`link to ${at(block, "uri")}`);
  if (binary !== undefined) return note(saveBinary(Buffer.from(binary, "base64"), textAt(block, "mimeType"), place));
  if (text === undefined) return formatJson(block, place);
  const json = jsonIn(text);
  if (json !== undefined) return formatJson(json, place);
  // Line breaks and tabs stay. Anything else that a terminal would act on is escaped.
  const shown = place.redactor
    .text(text)
    .replaceAll("\r\n", "\n")
    .replace(/[^\n\t]+/g, inert);
  return shown.endsWith("\n") ? shown : `${shown}\n`;
}

/** Returns what to say of the data. The file is named by its content, so the same image is saved once. */
function saveBinary(bytes: Buffer, mimeType = "binary data", { out, cwd, redactor }: Place): string {
  const folder = join(out, "files");
  const file = join(
    folder,
    `${createHash("sha256").update(bytes).digest("hex").slice(0, 12)}.${ENDINGS.get(mimeType) ?? "bin"}`,
  );
  const what = `${mimeType}, ${count(bytes.length, "byte")}`;
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, redactor.mask(bytes.toString("latin1")), "latin1");
    return `${what}: ${relative(cwd, file)}`;
  } catch (error) {
    return `${what}, not saved: ${describeFileError(error)}`;
  }
}
