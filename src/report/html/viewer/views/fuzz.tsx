import { count } from "../../../../core/text.js";
import { fuzzDoubts, fuzzedBehaviours, fuzzedTools } from "../../../conclusions.js";
import { Share } from "../parts/bar.js";
import { advice, copyable, Facts, Tiles } from "../parts/facts.js";
import { Names } from "../parts/many.js";
import { FindingCard } from "../parts/problem.js";
import { Table } from "../parts/table.js";
import { nameOf, TestLink } from "../parts/test-link.js";
import type { ViewProps } from "./view.js";

const ORDER = ["failed", "errored", "warning", "passed", "skipped"];

export function FuzzView({ page }: ViewProps) {
  const { fuzz, findings } = page;
  if (!fuzz) return null;
  const { seed, doubts, saved } = fuzz;
  const rows = fuzzedTools(page).sort((a, b) => ORDER.indexOf(a.mark) - ORDER.indexOf(b.mark));
  const behaviours = fuzzedBehaviours(page);
  const toolDoubts = fuzzDoubts(page);
  const elsewhere = findings.filter(
    ({ severity, tests }) => severity === "error" && !rows.some(({ test }) => tests.includes(test.id)),
  );
  return (
    <>
      <Tiles
        of={{
          "Tools called": `${rows.length}`,
          Calls: rows.reduce((sum, { valid, invalid }) => sum + valid + invalid, 0).toLocaleString("en-US"),
          Findings: `${findings.length}`,
          Seed: `${seed}`,
        }}
      />
      {elsewhere.map((finding, index) => (
        <FindingCard key={index} finding={finding} tests={{ Tests: finding.tests }} />
      ))}
      {rows.length > 0 && (
        <Table heads={["Tool", "Valid calls that succeeded", "Invalid calls refused", "Found"]} rows={rows}>
          {({ test, valid, succeeded, invalid, refused, mark, faults }) => [
            <TestLink key="test" test={test} mark={mark} />,
            <Share key="valid" part={succeeded} whole={valid} />,
            invalid > 0 && <Share key="invalid" part={refused} whole={invalid} rest="warning" />,
            faults.map(({ rule, severity }) => (
              <span key={rule} class={`tag ${severity}`}>
                {rule}
              </span>
            )),
          ]}
        </Table>
      )}
      {behaviours.length > 0 && <h3>What the tools were seen to do</h3>}
      {behaviours.map(({ tests, did, hints }) => (
        <p key={did + hints}>
          <code>
            <Names names={tests.map(nameOf)} first={20} />
          </code>
          : {did}. {hints && advice(`Consider \`${hints}\`.`)}
        </p>
      ))}
      {saved && saved.tests > 0 && <Facts of={{ [`${count(saved.tests, "test")} saved`]: copyable(saved.run) }} />}
      {doubts.length + toolDoubts.length > 0 && <h3>Where this run proved little</h3>}
      {doubts.map((doubt) => (
        <p key={doubt}>{advice(doubt)}</p>
      ))}
      {toolDoubts.map(({ doubt, tests }) => (
        <p key={doubt}>
          <code>
            <Names names={tests.map(nameOf)} first={20} />
          </code>
          : {advice(doubt)}
        </p>
      ))}
    </>
  );
}
