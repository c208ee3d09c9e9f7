import { formatLatency } from "../../../../core/duration.js";
import type { Latency } from "../../page-data.js";
import { between } from "../parts/bar.js";
import { Table } from "../parts/table.js";
import type { ViewProps } from "./view.js";

const FIGURES = ["Calls", "Errors", "No reply", "Median", "95th", "Slowest"];

/** One tool may be a thousand times as slow as the next, so the scale is logarithmic. */
function Spread({ times, slowest }: { times: NonNullable<Latency["times"]>; slowest: number }) {
  const place = (ms: number) => Math.log1p(ms) / Math.log1p(slowest);
  return (
    <div class="axis wire" aria-hidden="true">
      <span class="interval" style={between(place(times.fastest), place(times.slowest))} />
      <span class="dot" style={between(place(times.median), place(times.median))} />
    </div>
  );
}

export function LatencyView({ page: { latencies } }: ViewProps) {
  const slowest = latencies.reduce((most, { times }) => Math.max(most, times?.slowest ?? 0), 1);
  const several = new Set(latencies.map(({ server }) => server)).size > 1;
  return (
    <>
      <h2>Latency</h2>
      <p class="quiet">
        From each call of a tool to its reply. A line runs from the fastest to the slowest on a logarithmic scale, and
        its dot is the median.
      </p>
      <Table heads={["Tool", ...FIGURES, "Spread"]} figures={FIGURES} rows={latencies}>
        {({ server, tool, calls, errors, unanswered, times }) => [
          <>
            <code>{tool}</code>
            {several && <small>{server}</small>}
          </>,
          ...[calls, errors, unanswered].map((number) => number.toLocaleString("en-US")),
          ...[times?.median, times?.p95, times?.slowest].map((ms) => ms !== undefined && formatLatency(ms)),
          times && <Spread key="spread" times={times} slowest={slowest} />,
        ]}
      </Table>
    </>
  );
}
