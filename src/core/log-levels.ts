import { stripVTControlCharacters } from "node:util";
import { at, type Json, parseJson } from "./json.js";

type Level = "error" | "warning" | "other";

const WORDS: [Level, string][] = [
  ["error", "error|err|erro|fatal|fata|ftl|critical|crit|panic|dpanic|severe|alert|emerg|emergency"],
  ["warning", "warning|warn|wrn"],
  ["other", "info|inf|notice|debug|debu|dbg|trace|trc|verbose|success"],
];
const ANY = WORDS.map(([, words]) => words).join("|");
const LEVEL_KEYS = ["level", "levelname", "severity", "lvl", "@level", "log.level", "loglevel"];

/** What may stand before a level: a time, and a few names of a logger or thread, each closed by a separator. */
const TIME = String.raw`(?:[^a-zA-Z]|(?<=\d)[TZ]|(?:[AP]M|UTC)\b|\b[A-Z][a-z]{2}(?= +\d))*`;
const LEAD = String.raw`^${TIME}(?:[a-zA-Z][\w.:/@-]*(?: - | \| |: |\]|\t)[^a-zA-Z]*){0,3}?`;
const FORMS = [
  // logfmt, as slog and logrus write it
  new RegExp(String.raw`^(?:[\w.]+=(?:"[^"]*"|\S*) +){0,3}(?:level|lvl|severity)="?(${ANY})\b`, "i"),
  // tracing, env_logger, Python's logging, zap, zerolog, log4js
  new RegExp(String.raw`${LEAD}\b(${ANY.toUpperCase()})\b`),
  // After a time, spaces alone will do: before a level in capitals up to two names, and before any other none.
  new RegExp(
    String.raw`^\W?\d\d${TIME}(?:(?:[a-zA-Z]\S* +\[?){1,2}?(?=[A-Z]{3})|(?=[a-z]+ ))\b(${ANY}|${ANY.toUpperCase()})\b`,
  ),
  // winston and structlog: in lower case, so only in brackets or before a colon
  new RegExp(String.raw`${LEAD}(?:(?<=\[)(?=\w+ *\])|\b(?=\w+[:\t]))(${ANY})\b`, "i"),
];
const KLOG: Record<string, Level> = { E: "error", F: "error", W: "warning", I: "other" };
const CRASH =
  /^(thread '.*' .*panicked at|panic: |[\d/:. ]*http2?: panic serving |fatal error: |Traceback \(most recent call last\)|(Uncaught )?[\w.]*(Error|Exception)( \[\w+\])?: )/;
const RUNTIME_WARNING = /^(\(node:\d+\) (\[\w+\] )?|\S+\.py:\d+: )\w*Warning: /;
/** A level stands near the start of its line. */
const HEAD_LENGTH = 160;

function named(value: Json | undefined): Level | undefined {
  // pino and bunyan count: 40 is a warning, and 50 an error.
  if (typeof value === "number") return value >= 50 ? "error" : value >= 40 ? "warning" : "other";
  return WORDS.find(([, words]) => words.split("|").includes(`${value}`.toLowerCase()))?.[0];
}

function levelOf(line: string): Level | undefined {
  const record = line.startsWith("{") ? parseJson(line) : undefined;
  if (record)
    return (
      LEVEL_KEYS.map((key) => named(at(record, key))).find(Boolean) ?? named(at(record, "record", "level", "name"))
    );
  const head = line.slice(0, HEAD_LENGTH);
  const klog = /^([IWEF])\d{4} \d\d:\d\d:/.exec(head)?.[1];
  if (klog || RUNTIME_WARNING.test(line)) return KLOG[klog ?? "W"];
  // The level that comes first is the line's own. A later one is part of its message.
  const matches = FORMS.map((form) => form.exec(head)).filter((match) => match !== null);
  return named(matches.sort((a, b) => a[0].length - b[0].length)[0]?.[1]);
}

export interface LogLevels {
  lines: number;
  errors: string[];
  warnings: string[];
  /** False for a log that has lines, none of them with a level: its lack of errors then says nothing. */
  understood: boolean;
}

/** Sorts the usual text and JSON log lines of Rust, Python, Go and Node by level. */
export function readLevels(log: string): LogLevels {
  const lines = log.split(/\r?\n/).filter((line) => line.trim() !== "");
  const found: Record<Level, string[]> = { error: [], warning: [], other: [] };
  let last: Level | undefined;
  for (const raw of lines) {
    const line = stripVTControlCharacters(raw);
    const crash = CRASH.test(line);
    // A stack trace under an error is part of that error.
    const level = crash ? (last === "error" ? undefined : "error") : levelOf(line);
    if (!level) continue;
    found[level].push(line);
    last = level;
  }
  return {
    lines: lines.length,
    errors: found.error,
    warnings: found.warning,
    understood: lines.length === 0 || last !== undefined,
  };
}
