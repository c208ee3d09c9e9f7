import type { ComponentChildren } from "preact";
import { show } from "../../../../core/text.js";
import type { Exchange, Picture, TimelineEntry } from "../../page-data.js";
import { visible } from "../parts/code.js";
import { advice, LogTail } from "../parts/facts.js";
import { Mark } from "../parts/status.js";
import { argumentsOf } from "./expanded-entries.js";
import { ImageFigure } from "./image.js";
import { Message } from "./message.js";

/** What a timeline shows of one entry, and what opens below it. */
interface LineContent {
  colour: string;
  title: ComponentChildren;
  body?: ComponentChildren;
}

const PROBLEM_LABELS: Partial<Record<Exchange["state"], string>> = {
  error: "error",
  unanswered: "no reply",
  waiting: "no reply",
};

function Aside({ title, text }: { title: string; text: string }) {
  return (
    <section class="pane" aria-label={title}>
      <div class="pane-head">
        <b>{title}</b>
      </div>
      <pre class="code">{text}</pre>
    </section>
  );
}

function exchangeLine(exchange: Exchange, images: Picture[]): LineContent {
  const { direction, method, subject, request, reply, state, instead } = exchange;
  const args = argumentsOf(exchange);
  const problem = PROBLEM_LABELS[state];
  const missing = instead ?? (state === "waiting" ? "None came before this timeline ended." : undefined);
  return {
    colour: problem ? "warning" : "wire",
    title: (
      <>
        <span class="arrow" role="img" aria-label={direction}>
          {direction === "sent" ? "→" : "←"}
        </span>
        <code>{method ?? "a reply with no request here"}</code> <b>{subject}</b>{" "}
        {problem && <span class="tag warning">{problem}</span>}
        {reply?.images && <span class="tag">image</span>}
        {args !== undefined && <code class="arguments quiet">{visible(show(args))}</code>}
      </>
    ),
    body: (
      <>
        {request && <Message title={state === "told" ? "Notification" : "Request"} payload={request} images={images} />}
        {reply && <Message title="Reply" payload={reply} images={images} />}
        {missing && <Aside title="Reply" text={missing} />}
      </>
    ),
  };
}

function viewLine(
  { uri, text, image, withheld }: Extract<TimelineEntry, { kind: "view" }>,
  images: Picture[],
): LineContent {
  const picture = image === undefined ? undefined : images[image];
  return {
    colour: "wire",
    title: (
      <>
        <span class="tag">view</span> <b>{uri}</b>
      </>
    ),
    body: (
      <>
        <section class="pane" aria-label="Screenshot">
          <div class="pane-head">
            <b>Screenshot</b>
          </div>
          {picture && <ImageFigure picture={picture} label="A screenshot of the view" />}
          {withheld && <p class="notice">None was taken, since the view might show a secret.</p>}
        </section>
        <Aside title="What the view shows" text={text} />
      </>
    ),
  };
}

export function lineOf(entry: TimelineEntry, images: Picture[]): LineContent {
  switch (entry.kind) {
    case "exchange":
      return exchangeLine(entry, images);
    case "step":
      return {
        colour: entry.status,
        title: (
          <>
            <Mark status={entry.status} /> <b>{entry.label}</b>
            {entry.tries > 1 && <span class="tag">{entry.tries} tries</span>}
            <code title={entry.sent}>
              {entry.does} {entry.sent}
            </code>
            {entry.output && <LogTail text={entry.output} />}
          </>
        ),
      };
    case "stderr":
      return {
        colour: "quiet",
        title: (
          <>
            <span class="tag">stderr</span> <LogTail text={entry.text} />
          </>
        ),
      };
    case "backend":
      return {
        colour: entry.unmatched ? "failed" : "wire",
        title: (
          <>
            <span class="tag">backend</span> <b>{entry.name}</b> <code>{entry.line}</code>{" "}
            <span class={entry.unmatched ? "tag failed" : "tag"}>{entry.outcome}</span>
          </>
        ),
        body: (
          <>
            <Message title="Request to the backend" payload={entry.request} images={images} />
            {entry.unmatched && <Aside title="Why nothing answered it" text={entry.unmatched} />}
          </>
        ),
      };
    case "view":
      return viewLine(entry, images);
    case "finding":
      return { colour: entry.severity, title: <span class={entry.severity}>{advice(entry.text)}</span> };
    case "note":
      return { colour: "quiet", title: <span class={entry.bad ? "failed" : "quiet"}>{entry.text}</span> };
  }
}
