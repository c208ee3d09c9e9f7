import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { Json } from "../../core/json.js";
import type { SourceFile } from "./located-value.js";
import type { TextFile } from "./text-file.js";

/** JSON as editors write it: comments and trailing commas are fine. */
export function readJson(file: TextFile): SourceFile {
  try {
    const errors: ParseError[] = [];
    const tree = parseTree(file.text, errors, { allowTrailingComma: true });
    const [error] = errors;
    if (error || !tree) {
      const what = error
        ? printParseErrorCode(error.error)
            .replace(/\B[A-Z]/g, " $&")
            .toLowerCase()
        : "no value";
      throw file.invalidAt(error?.offset ?? 0, `broken JSON: ${what}`);
    }
    refuseDuplicates(tree, file);
    return {
      file: file.file,
      shown: file.shown,
      data: getNodeValue(tree) as Json,
      locate(path, onKey) {
        const node = path.reduce<Node>((parent, key) => findNodeAtLocation(parent, [key]) ?? parent, tree);
        return file.locationAt((onKey && node.parent?.type === "property" ? node.parent : node).offset);
      },
    };
  } catch (error) {
    throw error instanceof RangeError ? file.invalidAt(0, "the JSON nests too deep") : error;
  }
}

function refuseDuplicates(node: Node, file: TextFile): void {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === "property" ? child.children?.[0]?.value : child;
    if (seen.has(key))
      throw file.invalidAt(child.offset, `duplicate key "${key}"`, "Remove one of them, or merge the two.");
    seen.add(key);
    refuseDuplicates(child, file);
  }
}
