import type { HostReason } from "../../../../core/events.js";
import { groupBy } from "../../../../core/group-by.js";
import { advice, source } from "../parts/facts.js";
import { Names } from "../parts/many.js";
import { Mark } from "../parts/status.js";
import { Table } from "../parts/table.js";
import type { ViewProps } from "./view.js";

const MARKS = { compatible: "passed", degraded: "warning", unknown: "errored", incompatible: "failed" } as const;
const MAX_SUBJECTS = 10;

function Reason({ same }: { same: [HostReason, ...HostReason[]] }) {
  const [{ rule, message, date, source: from }] = same;
  const subjects = [...new Set(same.flatMap((each) => each.subjects ?? []))];
  return (
    <div class="reason">
      {rule && <b>{rule}: </b>}
      {advice(message)}
      {subjects.length > 0 && (
        <pre>
          <Names names={subjects} first={MAX_SUBJECTS} />
        </pre>
      )}
      {from && (
        <small>
          {source(from)} {date && `(as reported in ${date})`}
        </small>
      )}
    </div>
  );
}

export function HostsView({ page: { hosts = [], command } }: ViewProps) {
  return (
    <>
      <h2>Hosts</h2>
      <p class="quiet">
        {command === "hosts"
          ? "What each real host gave a scripted model. The findings have both versions."
          : "Whether each host can use the server, judged by what it is known to support and by what the check found."}
      </p>
      <Table heads={["Host", "Verdict", "Why"]} rows={hosts}>
        {({ host, version, verdict, reasons }) => [
          <b key="host" class="whole">
            {host} <small>{version}</small>
          </b>,
          <span key="verdict" class="whole">
            <Mark status={MARKS[verdict]} silent /> {verdict}
          </span>,
          groupBy(reasons, ({ rule, message }) => [rule, message]).map((same, index) => (
            <Reason key={index} same={same} />
          )),
        ]}
      </Table>
      {hosts.map(
        ({ host, manual }) =>
          manual && (
            <section key={host}>
              <h3>Check these yourself for {host}</h3>
              <ul>
                {manual.map((line) => (
                  <li key={line}>{advice(line)}</li>
                ))}
              </ul>
            </section>
          ),
      )}
    </>
  );
}
