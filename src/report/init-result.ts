import type { InitResult, TestProblem } from "../core/init-events.js";
import { count } from "../core/text.js";
import { inert, type Paint } from "./paint.js";
import { paragraphs } from "./text-blocks.js";

const MAX_REMARKS = 5;

type Row = [string, string];

/** What `init` wrote, what is left to do, and the next command to type. */
export function formatInitResult(
  { files, failing, troubled, tools, variables, next }: InitResult,
  paint: Paint,
): string {
  const section = (title: string, rows: Row[]) => {
    const width = Math.max(...rows.map(([first]) => inert(first).length));
    const lines = rows.map(([first, second]) => `  ${paint("cyan", inert(first).padEnd(width))}  ${inert(second)}`);
    return rows.length > 0 ? [title, ...lines] : [];
  };
  const remarks = (title: string, all: TestProblem[]) => [
    ...section(
      paint("yellow", title),
      all.slice(0, MAX_REMARKS).map(({ name, why }) => [name, why]),
    ),
    ...(all.length > MAX_REMARKS ? [`  and ${all.length - MAX_REMARKS} more`] : []),
  ];
  const listed = (kept: boolean) =>
    files.filter((each) => Boolean(each.kept) === kept).map(({ file, holds }): Row => [file, holds]);
  return paragraphs(
    [...section("Wrote", listed(false)), ...section("Kept", listed(true))],
    remarks(`${count(failing.length, "test")} failed when tried, and will fail until the server is fixed:`, failing),
    remarks(`${count(troubled.length, "test")} cannot run yet, and will be skipped:`, troubled),
    adviceOn(tools),
    section(
      "The config has variables in place of secrets. Set them in the environment, or in a .env file that git ignores:",
      variables.map(({ name, from }) => [name, `was in ${from}`]),
    ),
    [`Next: ${paint("bold", inert(next))}`],
  );
}

function adviceOn({ listed, readOnly, tested }: InitResult["tools"]): string[] {
  if (listed === 0 || tested > 0) return [];
  if (readOnly > 0) return ["No tool is tested yet. Give a skipped test real arguments, and delete its `skip`."];
  return [
    "No tool was called, since the server marks none with `annotations.readOnlyHint` and without `destructiveHint`.",
    "Each has a skipped test. Choose a tool that is safe to call, give its test real arguments, and delete its `skip`.",
  ];
}
