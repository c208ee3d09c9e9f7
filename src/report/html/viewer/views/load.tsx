import { formatDuration, formatLatency } from "../../../../core/duration.js";
import type { LoadFigures, LoadRun, LoadSample } from "../../../../core/load-events.js";
import { formatBytes, grouped } from "../../../../core/text.js";
import { describeLoadRun, loadNotes } from "../../../conclusions.js";
import { advice, Tiles } from "../parts/facts.js";
import { type Line, LinePlot, roundUp } from "../parts/line-plot.js";
import { Many } from "../parts/many.js";
import { FindingCard } from "../parts/problem.js";
import { Table } from "../parts/table.js";
import type { ViewProps } from "./view.js";

const FIGURES = ["Requests", "Errors", "Median", "95th", "99th", "Slowest"];
const PERCENTILE_TICKS = [0, 50, 90, 99, 99.9];

/** Gives each further nine the same width, since the slow end is the one that matters. */
const placeOf = (percentile: number) => -Math.log10(1 - percentile / 100);

function OverTime({ runs }: { runs: LoadRun[] }) {
  const all = runs.flatMap(({ samples }) => samples);
  const endMs = roundUp(Math.max(1, ...all.map(({ atMs }) => atMs)));
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share): [number, string] => [
    share * endMs,
    share === 0 ? "0" : formatDuration(share * endMs),
  ]);
  const measured = runs[0]?.samples.filter(({ phase }) => phase === "measuring") ?? [];
  const measuredFrom = runs[0]?.samples.findLast(({ phase }) => phase === "warm-up")?.atMs ?? 0;
  const shared = { ticks, band: [measuredFrom, measured.at(-1)?.atMs ?? measuredFrom] as [number, number] };
  const linesOf = (key: Exclude<keyof LoadSample, "phase">, name = ""): Line[] =>
    runs.map(({ samples }, index) => ({
      name: runs.length > 1 ? `${name} run ${index + 1}`.trim() : name,
      points: samples.flatMap((sample): Line["points"] =>
        sample[key] === undefined ? [] : [[sample.atMs, sample[key]]],
      ),
    }));
  return (
    <div class="plots">
      <LinePlot title="Requests a second" lines={linesOf("perSecond")} format={grouped} {...shared} />
      <LinePlot
        title="Latency"
        lines={[...linesOf("medianMs", "median"), ...linesOf("p95Ms", "95th")]}
        format={formatLatency}
        {...shared}
      />
      <LinePlot title="The server's memory" lines={linesOf("memory")} format={formatBytes} {...shared} />
      <LinePlot
        title="Held by the server"
        lines={[...linesOf("descriptors", "files and sockets"), ...linesOf("processes", "processes")]}
        format={grouped}
        {...shared}
      />
      {all.some(({ errors }) => errors > 0) && (
        <LinePlot title="Failed tests" lines={linesOf("errors")} format={grouped} {...shared} />
      )}
    </div>
  );
}

function Distribution({ figures: { name, percentiles } }: { figures: LoadFigures }) {
  const points = percentiles.map(([percentile, ms]): [number, number] => [placeOf(percentile), ms]);
  const ticks = PERCENTILE_TICKS.map((percentile): [number, string] => [placeOf(percentile), `${percentile}%`]);
  return <LinePlot title={name} lines={[{ name, points }]} ticks={ticks} format={formatLatency} />;
}

export function LoadView({ page: { load, findings } }: ViewProps) {
  if (!load) return null;
  const { requests, perSecond, errors, tools, methods, runs } = load;
  const rows = [...tools, ...methods];
  return (
    <>
      <Tiles of={{ "Requests a second": grouped(perSecond), Requests: grouped(requests), Errors: grouped(errors) }} />
      {[...runs.map(describeLoadRun), ...loadNotes(load)].map((line, index) => (
        <p key={index}>{advice(line)}</p>
      ))}
      {findings
        .filter(({ severity }) => severity === "error")
        .map((finding, index) => (
          <FindingCard key={index} finding={finding} tests={{ Tests: finding.tests }} />
        ))}
      <h3>Over time</h3>
      <p class="quiet">The measured time is shaded. The warm-up comes before it, and the leak check after it.</p>
      <OverTime runs={runs} />
      <h3>Latency</h3>
      <Table heads={["Tool or method", ...FIGURES]} figures={FIGURES} rows={rows}>
        {({ name, requests, errors, medianMs, p95Ms, p99Ms, maxMs }) => [
          <code key="name">{name}</code>,
          ...[requests, errors].map(grouped),
          ...[medianMs, p95Ms, p99Ms, maxMs].map(formatLatency),
        ]}
      </Table>
      <h3>Latency by percentile</h3>
      <div class="plots">
        <Many first={12} items={rows}>
          {(figures, index) => <Distribution key={index} figures={figures} />}
        </Many>
      </div>
    </>
  );
}
