const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const DURATION_FORM = "a duration with its unit, such as 500ms, 30s or 5m";

export const DURATION = /^\s*(\d+(?:\.\d+)?) ?(ms|s|m|h|d)\s*$/;

/** Converts `500ms`, `1.5s` or `5m` to milliseconds. A bare number is rejected, since its unit would be ambiguous. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = ""] = DURATION.exec(text) ?? [];
  const scale = UNITS[unit];
  return scale === undefined ? undefined : Number(amount) * scale;
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  const unit = ["d", "h", "m"].find((name) => ms >= 2 * (UNITS[name] ?? 0)) ?? "s";
  return `${Number((ms / (UNITS[unit] ?? 1)).toFixed(1))}${unit}`;
}

/** Most calls take about a millisecond, so short times get one decimal. */
export const formatLatency = (ms: number) => (ms < 9.95 ? `${Number(ms.toFixed(1))}ms` : formatDuration(ms));
