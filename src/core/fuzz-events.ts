/** What a tool can be seen to do, each with the words that say so. */
export const BEHAVIOURS = {
  "creates-files": "creates files",
  "changes-files": "changes files",
  "shortens-files": "shortens files",
  "removes-files": "removes files",
  stores: "stores what a reader then shows",
  deletes: "deletes what a reader showed",
  "reads-api": "reads from an API",
  "posts-to-api": "posts to an API",
  "changes-api": "sends PUT, PATCH or DELETE to an API",
  "fetches-urls": "fetches a URL that it is given",
};

export type Behaviour = keyof typeof BEHAVIOURS;

export type Hints = Partial<Record<"readOnlyHint" | "destructiveHint" | "openWorldHint", boolean>>;

/** How far `fuzz` got with one tool. */
export interface ToolTally {
  /** The id of its test. */
  test: string;
  /** Calls whose arguments fit the schema, and how many of them got a success. */
  valid: number;
  succeeded: number;
  /** Calls whose arguments break the schema, and how many of them got an error. */
  invalid: number;
  refused: number;
  /** The reasons why these calls are weaker evidence than they could be. */
  doubts: string[];
  /** What the tool was seen to do, and the annotations that it should add or change. Absent if no call succeeded. */
  seen?: Behaviour[];
  suggested?: Hints;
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
