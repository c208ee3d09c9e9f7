import { useState } from "preact/hooks";
import { some } from "../../../../core/text.js";
import type { Backstage, PageTest } from "../../page.js";
import { Many } from "../parts/many.js";
import { Timeline } from "../test/timeline.js";
import type { ViewProps } from "./view.js";

function Part({ part, tests, atFirst }: { part: Backstage; tests: PageTest[]; atFirst: boolean }) {
  const [open, setOpen] = useState(atFirst);
  const files = new Set(tests.flatMap(({ file, backstage }) => (file && backstage.includes(part.id) ? file : [])));
  return (
    <details class="backstage" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <b>{part.title}</b> <span class="quiet">{some([...files])}</span>
      </summary>
      {open && <Timeline trace={part.trace} />}
    </details>
  );
}

export function BackstageView({ page: { backstage, tests }, route }: ViewProps) {
  const wanted = backstage.filter(({ id }) => id === route.backstage);
  return (
    <>
      <h2>Set-up</h2>
      <p class="quiet">What belongs to no one test: shared servers as they start and stop, set-up and teardown.</p>
      <Many key={route.backstage} items={[...new Set([...wanted, ...backstage])]}>
        {(part, index) => <Part key={part.id} part={part} tests={tests} atFirst={index === 0} />}
      </Many>
    </>
  );
}
