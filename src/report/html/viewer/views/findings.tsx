import { formatDuration } from "../../../../core/duration.js";
import type { ServerFacts } from "../../../../core/events.js";
import { groupBy } from "../../../../core/group-by.js";
import { count } from "../../../../core/text.js";
import { Tiles } from "../parts/facts.js";
import { Many } from "../parts/many.js";
import { FindingCard } from "../parts/problem.js";
import { TestLink } from "../parts/test-link.js";
import { isChange } from "./changes.js";
import type { ViewProps } from "./view.js";

function Server({ server }: { server: ServerFacts }) {
  const { name, version, revisions, transport, startMs, tools, resources, templates, prompts, tokens } = server;
  const figures = { Tools: tools, Resources: resources, Templates: templates, Prompts: prompts };
  return (
    <>
      <h2>
        {name} {version}
      </h2>
      <p class="quiet">
        Speaks {revisions.join(", ")} over {transport}.
      </p>
      <Tiles
        of={{
          ...Object.fromEntries(Object.entries(figures).map(([label, number]) => [label, `${number}`])),
          "Opens in": formatDuration(startMs),
          "Tokens of context": `~${Number(tokens.toPrecision(2)).toLocaleString("en-US")}`,
        }}
      />
    </>
  );
}

/** Each fault once, however many tests it hit, by severity and rule. */
export function FindingsView({ page: { server, findings }, byId }: ViewProps) {
  const rules = groupBy(
    findings.filter((finding) => !isChange(finding)),
    ({ severity, rule }) => [severity, rule],
  );
  return (
    <>
      {server && <Server server={server} />}
      {rules.length === 0 && <p class="nothing">No rule found a fault.</p>}
      {rules.map((same) => (
        <section key={same[0].severity + same[0].rule}>
          <h3>
            {same[0].rule} <span class={`tag ${same[0].severity}`}>{count(same.length, same[0].severity)}</span>
          </h3>
          <Many items={same} first={same[0].severity === "error" ? 10 : 2}>
            {(finding, index) => (
              <FindingCard key={index} finding={finding}>
                {finding.tests.length > 0 && (
                  <Many items={finding.tests.flatMap((id) => byId.get(id) ?? [])} first={5}>
                    {(test) => <TestLink key={test.id} test={test} />}
                  </Many>
                )}
              </FindingCard>
            )}
          </Many>
        </section>
      ))}
    </>
  );
}
