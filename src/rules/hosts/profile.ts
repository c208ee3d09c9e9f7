import type { ClientFeature } from "../../protocol/contract.js";
import type { ResultForms } from "../../protocol/model-texts.js";
import type { Revision } from "../../protocol/revisions.js";

export const SURFACES = ["tools", "resources", "prompts", "completions", "logging", "tasks", "apps"] as const;

export type Surface = (typeof SURFACES)[number];

/** The rules that a host limit can use, each with the limit's keys that it reads. */
export const LIMIT_KEYS = {
  "array-items": [],
  "root-combinator": ["keywords", "required"],
  "tool-name": ["pattern", "replaces"],
  "property-name": ["pattern"],
  "schema-dialect": ["schema"],
  "schema-pattern": ["syntax"],
  "schema-keyword": ["keywords"],
  "tool-count": ["most"],
  "description-length": ["most", "text"],
} as const satisfies Record<string, (keyof HostLimit)[]>;

export interface HostLimit {
  rule:
    | "array-items"
    | "root-combinator"
    | "tool-name"
    | "property-name"
    | "schema-dialect"
    | "schema-pattern"
    | "schema-keyword"
    | "tool-count"
    | "description-length";
  /** The verdict for a server that breaks the limit. `incompatible` by default. */
  effect?: "degraded" | "incompatible";
  /** The report that documents the limit, and that report's month, since limits change over time. */
  source?: string;
  date?: string;
  /** The keywords that are refused. */
  keywords?: string[];
  /** The keywords that the root must have. */
  required?: string[];
  /** The regular expression that names must match. */
  pattern?: string;
  /** A regular expression for the characters that the host turns into `_`. No two names may then be equal. */
  replaces?: string;
  /** Text that no `pattern` may hold. */
  syntax?: string[];
  schema?: "input" | "output";
  text?: "descriptions" | "instructions";
  most?: number;
}

/** The source of a limit that is known from an issue or a pull request on GitHub. */
export const reported = (path: string, date: string) => ({ source: `https://github.com/${path}`, date });

/** From the cheapest to measure to the dearest. */
export const SIZE_UNITS = ["characters", "bytes", "lines", "tokens"] as const;

export type SizeUnit = (typeof SIZE_UNITS)[number];

/** The most that a host passes on of a tool's result. A result is cut if it is over any of the sizes. */
export interface ResultLimit extends Partial<Record<SizeUnit, number>> {
  /** The model gets the first of these forms that the result has. By default the text, or else the structured data. */
  reads?: (keyof ResultForms)[];
  /** A tool may replace the sizes with a number of characters, up to `most`, under this key of its `_meta`. */
  perTool?: { metaKey: string; most: number };
}

/** What a host can do. Anything that a profile leaves out is unknown, and is not judged. */
export interface HostProfile {
  id: string;
  /** Set if the profile is held to this version of the real program. */
  version?: string;
  revisions?: Revision[];
  /** The parts of a server that it uses. */
  surfaces?: Surface[];
  /** The client features that it offers a server. */
  features?: ClientFeature[];
  limits?: HostLimit[];
  resultLimit?: ResultLimit;
  /** It does not follow the cursor of `tools/list`. */
  firstPageOnly?: boolean;
}
