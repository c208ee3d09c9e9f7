/** Set well above what real servers and suites bring. Past one of them comes a quick, clear refusal. */
export const LIMITS = {
  messageCharacters: 128 * 2 ** 20,
  messageDepth: 500,
  stderrLineCharacters: 64 * 2 ** 10,
  keptStderrCharacters: 10 * 2 ** 20,
  suiteBytes: 64 * 2 ** 20,
  suiteDepth: 100,
  pages: 1000,
  /** Lines of stderr and notifications that are logged between two of our messages. The rules see all. */
  unaskedEvents: 10_000,
  matchMs: 2000,
} as const;
