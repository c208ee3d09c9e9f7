/** How far `fuzz` got with one tool. */
export interface ToolTally {
  /** The id of its test. */
  test: string;
  /** Calls whose arguments fit the schema, and how many of them got a success. */
  valid: number;
  succeeded: number;
  /** Calls whose arguments break it, and how many of them got an error. */
  invalid: number;
  refused: number;
  /** Why these calls prove less than they might. */
  doubts: string[];
}

export interface FuzzResult {
  seed: number;
  tools: ToolTally[];
  /** What the run as a whole left untried. */
  doubts: string[];
  /** The suite that `--save` wrote, and the line that runs it. */
  saved?: { file: string; tests: number; run: string };
}

export type FuzzEvent = { type: "progress"; phase: string; detail: string } | { type: "fuzz"; fuzz: FuzzResult };
