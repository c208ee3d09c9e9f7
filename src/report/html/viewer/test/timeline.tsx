import { useMemo, useState } from "preact/hooks";
import { formatLatency } from "../../../../core/duration.js";
import { count } from "../../../../core/text.js";
import type { OmittedEntries, Timed, Trace } from "../../page-data.js";
import { between } from "../parts/bar.js";
import { Many } from "../parts/many.js";
import { lineOf } from "./line.js";
import { type Row, rowsOf } from "./rows.js";

export const GapNotice = ({ gap }: { gap: OmittedEntries }) => (
  <p class="notice">{count(gap.omitted, "entry", "entries")} left out here. The run's event log has them all.</p>
);

interface LineProps extends Omit<Row, "entry"> {
  entry: Timed;
  trace: Trace;
  startMs: number;
  spanMs: number;
  /** The trace has several connections. */
  numbered: boolean;
}

function Line({ entry, nested, open: atFirst, trace, startMs, spanMs, numbered }: LineProps) {
  const [open, setOpen] = useState(atFirst);
  const { colour, title, body } = lineOf(entry, trace.images);
  const { kind, durationMs, connection } = entry;
  const atMs = entry.atMs - startMs;
  const inCall = entry.kind === "backend" && entry.inCall;
  const classes = `line ${kind}${nested ? " nested" : ""}${inCall ? " in-call" : ""}`;
  const cells = (
    <>
      <span class="at">{formatLatency(atMs)}</span>
      <span class="title">
        {numbered && connection !== undefined && <small title="Its connection">#{connection}</small>}
        {title}
      </span>
      <span class="took">{durationMs !== undefined && formatLatency(durationMs)}</span>
      <span class="track" aria-hidden="true">
        <span class={colour} style={between(atMs / spanMs, Math.min((atMs + (durationMs ?? 0)) / spanMs, 1))} />
      </span>
    </>
  );
  if (!body) return <div class={classes}>{cells}</div>;
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class={classes}>{cells}</summary>
      {open && <div class="panes">{body}</div>}
    </details>
  );
}

/** `openLast` expands the last reply to a step, unless something else is already expanded. */
export function Timeline({ trace, openLast }: { trace: Trace; openLast?: boolean }) {
  const rows = useMemo(() => rowsOf(trace.entries), [trace]);
  if (trace.dropped)
    return <p class="notice">This page has no room for these messages. The run's event log has them all.</p>;
  const timed = trace.entries.filter((entry) => entry.kind !== "gap");
  const startMs = Math.min(...timed.map(({ atMs }) => atMs));
  const spanMs = Math.max(0.1, ...timed.map(({ atMs, durationMs = 0 }) => atMs + durationMs - startMs));
  const numbered = new Set(timed.flatMap((entry) => (entry.kind === "exchange" ? entry.connection : []))).size > 1;
  const last =
    openLast &&
    !rows.some(({ open }) => open) &&
    rows.findLast(
      ({ entry, nested }) => nested && entry.kind === "exchange" && entry.direction === "sent" && entry.reply,
    )?.entry;
  return (
    <div class="timeline card">
      <Many items={rows} first={Math.max(300, rows.findLastIndex(({ open }) => open) + 50)}>
        {({ entry, nested, open }, index) =>
          entry.kind === "gap" ? (
            <GapNotice key={index} gap={entry} />
          ) : (
            <Line key={index} {...{ entry, nested, trace, startMs, spanMs, numbered }} open={open || entry === last} />
          )
        }
      </Many>
    </div>
  );
}
