import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { json, refineWith, word } from "../../config/schema-parts.js";
import { hasVariables } from "../../config/variable-syntax.js";
import { NoVerdict } from "../../core/errors.js";
import { parseData } from "../../core/json-data.js";
import { describeFileError } from "../../environment/file-error.js";
import { isInside, realLocation } from "../../environment/real-paths.js";
import { defineStep } from "../step.js";

const LEAVES = "leaves the workspace";
const SOME_WORKSPACE = resolve("/some/workspace");

/** Resolves a path in a workspace. Throws if `..` or a link leads outside it. */
function insideWorkspace(workspace: string, path: string): string {
  const real = realLocation(resolve(workspace, path));
  if (isInside(workspace, real)) return real;
  throw new NoVerdict(`the path ${path} ${LEAVES}`, { evidence: `it leads to ${real}` });
}

const path = word.superRefine(
  refineWith((text) =>
    hasVariables(text) || isAbsolute(text) || isInside(SOME_WORKSPACE, resolve(SOME_WORKSPACE, text))
      ? undefined
      : `the path ${text} ${LEAVES}`,
  ),
);

export const fileStep = defineStep({
  key: "file",
  shape: {
    file: path.describe(
      "Reads this file in the workspace, or writes it if `write` is given. Reading a missing file is an error. A path that leads out of the workspace is rejected, even through a link.",
    ),
    write: json
      .optional()
      .describe("The content to write. Text is written as it is, and any other value is written as JSON."),
  },
  describe: ({ file }) => ({ subject: file }),
  async run({ file, write }, { session }) {
    const real = insideWorkspace(session.environment.workspace.path, file);
    // Opening a pipe waits for its other end, and no timeout can end that.
    if (existsSync(real) && statSync(real).isFIFO())
      throw new NoVerdict(`${file} is a pipe, not a file`, { fix: "Read or write it in a `shell` step." });
    if (write !== undefined) {
      mkdirSync(dirname(real), { recursive: true });
      writeFileSync(real, typeof write === "string" ? write : `${JSON.stringify(write, null, 2)}\n`);
    }
    try {
      const bytes = readFileSync(real);
      const text = new TextDecoder().decode(bytes);
      return { text, data: parseData(text), result: { path: real, size: bytes.length } };
    } catch (error) {
      const text = `${(error as NodeJS.ErrnoException).code === "ENOENT" ? "not found" : "unreadable"}: ${describeFileError(error)}`;
      return { text, error: { description: `a file that is ${text}` } };
    }
  },
});
