// Follows a page from top to bottom, as its reader does. The mark after a block's language says what to do with it.
import { stable } from "../harness.mjs";
import { blocks } from "./manual.mjs";

const linesOf = (text) => text.split("\n").filter((line) => line.trim() !== "");

/** The lines of `shown` that are not in `printed`. Tests that run at once end in any order, so order does not count. */
export function unprinted(shown, printed, folder) {
  const normalized = (text) => linesOf(stable(text, folder)).map((line) => line.trim().replace(/ +/g, " "));
  const real = normalized(printed);
  return normalized(shown).filter((line) => !real.includes(line));
}

/** Applies a diff whose first line is `--- FILE`, and whose hunks are set apart by `@@`. */
function edit(diff, folder, expect) {
  const [, file, hunks] = /^--- (.*?)\n(.*)/s.exec(diff);
  for (const hunk of hunks.split("@@\n")) {
    const without = (sign) =>
      linesOf(hunk)
        .flatMap((line) => (line.startsWith(sign) ? [] : `${line.slice(1)}\n`))
        .join("");
    const parts = folder.read(file).split(without("+"));
    expect(parts, `${file} must have these lines once:\n${without("+")}`).toHaveLength(2);
    folder.write(file, parts.join(without("-")));
  }
}

/**
 * `file` is saved under the name in its first line, and `edit` is applied to a file. Each line of `step` must exit with 0, and
 * each line of `fails` with 1. `prints` is looked for in what the last of those blocks printed.
 */
export async function walkThrough(page, folder, { env, expect }) {
  let printed = "";
  for (const { mark, code } of blocks.filter((block) => block.page === page)) {
    if (mark === "file") folder.write(/^(?:#|\/\/|--) (\S+)\n/.exec(code)[1], code);
    if (mark === "edit") edit(code, folder, expect);
    if (mark === "prints") expect.soft(unprinted(code, printed, folder), printed).toEqual([]);
    if (mark === "step" || mark === "fails") {
      printed = "";
      for (const line of linesOf(code)) {
        const { code: exitCode, stdout, stderr } = await folder.run([line], { program: ["sh", "-c"], env });
        expect(exitCode, `${line}\n${stdout}${stderr}`).toBe(mark === "fails" ? 1 : 0);
        printed += stdout;
      }
    }
  }
}
