import { between } from "./bar.js";

export interface Line {
  name: string;
  points: [x: number, y: number][];
}

interface Props {
  title: string;
  lines: Line[];
  /** The last tick is the end of the axis. */
  ticks: [x: number, label: string][];
  format(y: number): string;
  /** A range of x to shade. */
  band?: [from: number, to: number];
}

const COLOURS = ["accent", "amber", "violet", "green", "red"];

/** The smallest of 1, 2, 4 and 8 times a power of ten that is at least `value`, so that half of it is round too. */
export function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * ([1, 2, 4, 6, 8, 10].find((each) => each * power >= value) ?? 10);
}

/** Lines over an axis that starts at zero. The labels are HTML, so they keep their size at any width. */
export function LinePlot({ title, lines, ticks, format, band }: Props) {
  const drawn = lines.filter(({ points }) => points.length > 0);
  if (drawn.length === 0) return null;
  const values = drawn.flatMap(({ points }) => points.map(([, y]) => y));
  const [width, height] = [ticks.at(-1)?.[0] || 1, roundUp(Math.max(...values))];
  const colour = (index: number) => `var(--${COLOURS[index % COLOURS.length]})`;
  return (
    <figure class="line-plot">
      <figcaption>
        <b>{title}</b>
        {drawn.length > 1 &&
          drawn.map(({ name }, index) => (
            <span key={name} style={{ color: colour(index) }}>
              {name}
            </span>
          ))}
      </figcaption>
      <div class="levels" aria-hidden="true">
        {[height, height / 2, 0].map((y) => (
          <span key={y}>{y === 0 ? 0 : format(y)}</span>
        ))}
      </div>
      <div class="canvas">
        {band && <span class="band" style={between(band[0] / width, band[1] / width)} />}
        <svg
          viewBox="0 0 100 100"
          preserveAspectRatio="none"
          role="img"
          aria-label={`${title}: from ${format(Math.min(...values))} to ${format(Math.max(...values))}`}
        >
          {drawn.map(({ name, points }, index) => (
            <polyline
              key={name}
              stroke={colour(index)}
              points={points.map(([x, y]) => `${(100 * x) / width},${100 - (100 * y) / height}`).join(" ")}
            />
          ))}
        </svg>
      </div>
      <div class="ticks" aria-hidden="true">
        {ticks.map(([x, label]) => (
          <span key={x} style={{ left: `${(100 * x) / width}%` }}>
            {label}
          </span>
        ))}
      </div>
    </figure>
  );
}
