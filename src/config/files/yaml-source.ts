import { type Document, isAlias, isCollection, isMap, isNode, isScalar, isSeq, parseDocument, visit } from "yaml";
import type { InvalidInput } from "../../core/errors.js";
import type { Json, Path } from "../../core/json.js";
import { findSecrets } from "../../core/secret-detection.js";
import { messageOf } from "../../core/text.js";
import type { SourceFile } from "./located-value.js";
import type { TextFile } from "./text-file.js";

/** Enough for an anchor used in every test of a large suite, but too few for a "billion laughs" file. */
const MAX_ALIASES = 100_000;

export function readYaml(file: TextFile): SourceFile {
  const document = parseDocument(file.text, { merge: true, prettyErrors: false, stringKeys: true });
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const [offset] = error.pos;
    if (error.code === "DUPLICATE_KEY") {
      const key = /^[^:\n]*/.exec(file.text.slice(offset))?.[0].replace(/^["']|["']$/g, "");
      throw file.invalidAt(offset, `duplicate key "${key}"`, "Remove one of them, or merge the two.");
    }
    if (error.code === "RESOURCE_EXHAUSTION") throw file.invalidAt(offset, "the YAML nests too deep");
    const unquoted = /[[{,][^"']*\$\{/.test(file.locationAt(offset).excerpt ?? "");
    const fix = unquoted ? 'Inside { } or [ ], quote a value that holds a variable: "${name}".' : undefined;
    const invisible = file.text.search(/(?<=^ *|[:-])[\u00a0\u2000-\u200b\u202f]/m);
    if (invisible >= 0)
      throw file.invalidAt(invisible, "broken YAML: this is a no-break or other special space", "Type a plain space.");
    throw brokenAt(file, offset, error.message.replace(/; please use.*/, ""), fix);
  }
  return {
    file: file.file,
    shown: file.shown,
    data: dataOf(document, file),
    locate: (path, onKey) => file.locationAt(offsetOf(document, path, onKey)),
  };
}

function dataOf(document: Document, file: TextFile): Json {
  try {
    return (document.toJS({ maxAliasCount: MAX_ALIASES }) ?? null) as Json;
  } catch (error) {
    let offset = 0;
    visit(document, {
      Alias(_, alias) {
        offset = alias.range?.[0] ?? 0;
        return alias.resolve(document) ? undefined : visit.BREAK;
      },
    });
    throw brokenAt(file, offset, messageOf(error));
  }
}

/** The parser's message may quote the broken text, so it is not shown if that text is a secret. */
function brokenAt(file: TextFile, offset: number, message: string, fix?: string): InvalidInput {
  const start = file.text.lastIndexOf("\n", offset - 1) + 1;
  const [line = ""] = file.text.slice(start, offset + 1000).split("\n");
  const inSecret = findSecrets(line, "settings").some(
    (each) => each.start <= offset - start && offset - start < each.end,
  );
  return inSecret
    ? file.invalidAt(
        offset,
        "broken YAML: this value has a character that means something in YAML",
        fix ?? "Put it in single quotes.",
      )
    : file.invalidAt(offset, `broken YAML: ${message}`, fix);
}

function offsetOf(document: Document, path: Path, onKey: boolean): number {
  const startOf = (node: unknown) => (isNode(node) ? node.range?.[0] : undefined);
  let node: unknown = document.contents;
  let offset = startOf(node) ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    if (isSeq(node) && typeof key === "number" && key < node.items.length) {
      node = node.items[key];
      offset = startOf(node) ?? offset;
    } else if (isMap(node)) {
      const pair = node.items.find((item) => isScalar(item.key) && item.key.value === key);
      if (!pair) continue;
      node = pair.value;
      // Point to the key of a block. The block starts on a later line, which would look like its first entry.
      const atKey = onKey || (isCollection(node) && !node.flow) || (isScalar(node) && node.source === "");
      offset = (atKey ? undefined : startOf(node)) ?? startOf(pair.key) ?? offset;
    }
  }
  return offset;
}
