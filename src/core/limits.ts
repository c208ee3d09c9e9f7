import { at, type Json } from "./json.js";

const MIB = 2 ** 20;

/** The limits that `limits` in the config can change. `max` is the most that Node can handle. */
export const CONFIGURABLE_LIMITS = {
  messageSize: { defaultValue: 128 * MIB, max: 500 * MIB },
  stderrSize: { defaultValue: 10 * MIB, max: 500 * MIB },
  suiteSize: { defaultValue: 64 * MIB, max: 500 * MIB },
  backendBodySize: { defaultValue: 32 * MIB, max: 300 * MIB },
  packageSize: { defaultValue: 1000 * MIB, max: 2000 * MIB },
  messageDepth: { defaultValue: 500, max: 1000 },
  suiteDepth: { defaultValue: 100, max: 400 },
  pages: { defaultValue: 1000, max: 1_000_000 },
  /** Findings per rule, between two of our requests. */
  findings: { defaultValue: 100, max: 1_000_000 },
};

export type LimitName = keyof typeof CONFIGURABLE_LIMITS;

const UNITS: Record<string, number> = { kb: 1e3, mb: 1e6, kib: 2 ** 10, mib: MIB };

/** Parses a limit from the config: a size with its unit, or a count. Returns `undefined` if it is invalid. */
export function parseLimit(name: LimitName, value: Json | undefined): number | undefined {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([km]i?b)$/i.exec(`${value}`) ?? [];
  const number = name.endsWith("Size") ? Math.round(Number(amount) * (UNITS[unit.toLowerCase()] ?? 0)) : value;
  return typeof number === "number" &&
    Number.isInteger(number) &&
    number >= 1 &&
    number <= CONFIGURABLE_LIMITS[name].max
    ? number
    : undefined;
}

/** The limits of one run. They are well above what real servers and suites need. Exceeding one fails fast, with a clear message. */
export interface Limits extends Record<LimitName, number> {
  /** The minimum time that a process gets to exit after each attempt to stop it. */
  exitMs: number;
  /** How long to wait for an answer that the server is not required to give. */
  optionalAnswerMs: number;
  /** How long a probe waits for an answer that any started server gives at once. */
  probeMs: number;
  /** How many planned tests a run keeps in memory. Files after these are planned again when their turn comes. */
  keptTests: number;
}

const NAMES = Object.keys(CONFIGURABLE_LIMITS) as LimitName[];

export const DEFAULT_LIMITS: Readonly<Limits> = {
  ...(Object.fromEntries(NAMES.map((name) => [name, CONFIGURABLE_LIMITS[name].defaultValue])) as Record<
    LimitName,
    number
  >),
  exitMs: 2000,
  optionalAnswerMs: 3000,
  probeMs: 4000,
  keptTests: 10_000,
};

/** Limits are needed before the config is validated, so an invalid one is ignored here, and validation reports it later. */
export function withConfiguredLimits(limits: Limits, given: Json | undefined): Limits {
  return {
    ...limits,
    ...Object.fromEntries(NAMES.map((name) => [name, parseLimit(name, at(given, name)) ?? limits[name]])),
  };
}

export const FIXED_LIMITS = {
  /** For `repeat` on a step, and for `--repeat`. */
  repeat: 1000,
  /** For `load`. Under `--rate`, tests that would need more clients wait for one. */
  clients: 1000,
  replicas: 16,
  stderrLineSize: 64 * 2 ** 10,
  /** How many stderr lines and unrequested messages are logged between two of our requests. The rules still see all of them. */
  unaskedEvents: 10_000,
  /** How many noise lines, server requests and stray replies may arrive between two of our requests before we disconnect. */
  flood: 100_000,
  matchMs: 2000,
  /** The maximum depth of JSON in a text or a stored file, since code that walks it recurses. */
  dataDepth: CONFIGURABLE_LIMITS.messageDepth.max,
} as const;

export function formatSize(bytes: number): string {
  const [unit, scale] = Object.entries({ MiB: MIB, MB: 1e6, KiB: 2 ** 10 }).find(([, each]) => bytes % each === 0) ?? [
    "kB",
    1e3,
  ];
  return `${bytes / scale} ${unit}`;
}

/** The fix to suggest when a limit is exceeded. */
export const adviceToRaise = (name: LimitName) => `raise \`limits.${name}\` in wiretrial.yaml`;
