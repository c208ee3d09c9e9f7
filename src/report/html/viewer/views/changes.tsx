import { groupBy } from "../../../../core/group-by.js";
import { describeTokenChange } from "../../../../core/token-costs.js";
import { CHANGE_KINDS, isChange, wasCompared } from "../../../conclusions.js";
import { ChangedWords } from "../parts/diff.js";
import { advice, mono, Tiles } from "../parts/facts.js";
import { Names } from "../parts/many.js";
import { Mark } from "../parts/status.js";
import { Table } from "../parts/table.js";
import { linkTo } from "../route.js";
import type { ViewProps } from "./view.js";

export function ChangesView({ page }: ViewProps) {
  const groups = CHANGE_KINDS.map((kind) => ({
    kind,
    changes: page.findings.filter(({ rule }) => rule === `contract-${kind}`),
  }));
  const compared = wasCompared(page);
  const tokens = page.tokenChange && describeTokenChange(page.tokenChange);
  return (
    <>
      {!compared && (
        <p class="notice">
          Not every change could be judged. <a href={linkTo({ view: "tests" })}>The tests</a> say why.
        </p>
      )}
      {page.findings.some(isChange) ? (
        <Tiles of={Object.fromEntries(groups.map(({ kind, changes }) => [kind, `${changes.length}`]))} />
      ) : (
        compared && <p class="nothing">No change to report.</p>
      )}
      {tokens && <p class="quiet">{tokens}</p>}
      {groups.map(
        ({ kind, changes }) =>
          changes[0] && (
            <section key={kind}>
              <h3>
                <Mark status={changes[0].severity} /> <span class="capital">{kind}</span>
              </h3>
              <p class="quiet">{advice([...new Set(changes.map(({ fix }) => fix))].join(" "))}</p>
              <Table heads={["In", "Change"]} rows={groupBy(changes, ({ message, evidence }) => [message, evidence])}>
                {(same) => {
                  const [{ message, evidence, differences: [difference] = [] }] = same;
                  return [
                    <code key="in">
                      <Names names={same.map(({ subject }) => subject)} first={20} />
                    </code>,
                    <>
                      {advice(message)}
                      {difference ? <ChangedWords difference={difference} /> : mono(evidence)}
                    </>,
                  ];
                }}
              </Table>
            </section>
          ),
      )}
    </>
  );
}
