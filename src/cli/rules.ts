import { InvalidInput } from "../core/errors.js";
import { nearest } from "../core/nearest-name.js";
import { painter } from "../report/paint.js";
import { paragraphs, rows } from "../report/text-blocks.js";
import { limitsOf, RULE_GROUPS, RULES } from "../rules/catalog.js";
import { outputTo } from "./console.js";
import type { Invocation } from "./invocation.js";

/** `wiretrial rules [ID]`. */
export function rulesCommand(id: string | undefined, { stdout, env }: Invocation): void {
  const output = outputTo(stdout, env);
  const paint = painter(output.color);
  const ids = RULES.map((rule) => rule.id);
  if (id === undefined) {
    const width = Math.max(...ids.map(({ length }) => length));
    const groups = RULE_GROUPS.map(({ title, rules }) => [
      paint("bold", title),
      ...rules.map(
        (rule) =>
          `  ${rule.id.padEnd(width)}  ${rule.severity.padEnd(7)}  ${paint("dim", rule.summary.split(/(?<=\.) /)[0] ?? "")}`,
      ),
    ]);
    output.write(paragraphs(...groups, ["`wiretrial rules ID` explains one."]));
    return;
  }
  const rule = RULES.find((each) => each.id === id);
  if (!rule) throw new InvalidInput({ message: `unknown rule "${id}"`, fix: nearest(id, ids) });
  const hosts = limitsOf(rule).map(
    ({ host, terms, source, date }) =>
      `${[host, terms].filter(Boolean).join(": ")} (${[source, date].filter(Boolean).join(", ")})`,
  );
  const { severity, summary, fix, source } = rule;
  output.write(
    paragraphs([
      `${paint("bold", id)} (${severity})`,
      ...rows({ fault: summary, fix, source, hosts: hosts.join("\n") }, paint),
    ]),
  );
}
