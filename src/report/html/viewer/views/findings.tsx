import { formatDuration } from "../../../../core/duration.js";
import type { ServerFacts } from "../../../../core/events.js";
import { groupBy } from "../../../../core/group-by.js";
import { count, grouped } from "../../../../core/text.js";
import { describeCosts } from "../../../../core/token-costs.js";
import { isChange } from "../../../conclusions.js";
import { Tiles } from "../parts/facts.js";
import { Many } from "../parts/many.js";
import { FindingCard, SharedFaultCard } from "../parts/problem.js";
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
          "Tokens of context": grouped(tokens),
        }}
      />
      {server.costliest?.[0] && (
        <p class="quiet">The largest definitions, in tokens: {describeCosts(server.costliest)}.</p>
      )}
    </>
  );
}

/** Each fault once, however many tests it hit, by severity and rule. */
export function FindingsView({ page: { server, findings } }: ViewProps) {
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
          <Many
            items={groupBy(same, ({ message, location }) => [message, location])}
            first={same[0].severity === "error" ? 10 : 3}
          >
            {(alike, index) =>
              alike.length > 1 ? (
                <SharedFaultCard key={index} findings={alike} />
              ) : (
                <FindingCard key={index} finding={alike[0]} tests={{ Tests: alike[0].tests }} />
              )
            }
          </Many>
        </section>
      ))}
    </>
  );
}
