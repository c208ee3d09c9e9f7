import type * as z from "zod";
import { at, formatPath, type Json, type Path } from "../core/json.js";
import { show } from "../core/text.js";

/** A part of a message that does not fit. */
export interface ShapeProblem {
  path: Path;
  message: string;
  /** The message without the quoted value, if it quotes one. */
  demand?: string;
  /** The specification allows it, and the official client does not. */
  clientOnly?: boolean;
  /** The specification forbids it, and the official clients accept it. */
  harmless?: boolean;
}

export const CLIENT_ONLY =
  "the specification allows this, but the official TypeScript client is stricter and refuses it";

export function unmetDemand(path: Path, demand: string, actual: Json | undefined, joint = ", got "): ShapeProblem {
  return { path, demand, message: demand + joint + show(actual) };
}

export function describeProblem({ path, message }: ShapeProblem): string {
  return path.length > 0 ? `${formatPath(path)} ${message}` : message;
}

/** Validates against one of the official message schemas. The parsed output is dropped, since parsing adds and strips keys. */
export function schemaProblems(schema: z.ZodType, value: Json | undefined): ShapeProblem[] {
  return schema.safeParse(value).error?.issues.flatMap((issue) => explain(issue, [], value)) ?? [];
}

function explain(issue: z.core.$ZodIssue, base: Path, whole: Json | undefined): ShapeProblem[] {
  const path = [...base, ...(issue.path as Path)];
  const actual = at(whole, ...path);
  if (actual === undefined) return [{ path, message: "is missing" }];
  if (issue.code === "invalid_union" && issue.errors.length > 0) {
    // The server meant a branch whose tag, such as `type`, it got right.
    const tagged = ({ code, path }: z.core.$ZodIssue) => code === "invalid_value" && path.length === 1;
    const [meant] = issue.errors.filter((branch) => !branch.some(tagged)).sort((a, b) => a.length - b.length);
    if (meant) return meant.flatMap((inner) => explain(inner, path, whole));
    return [unmetDemand(path, "is not of a kind that MCP defines", actual, ": ")];
  }
  if (issue.code === "invalid_type") {
    const wanted = issue.expected === "record" ? "object" : issue.expected;
    return [unmetDemand(path, `must be of type ${wanted}`, actual)];
  }
  if (issue.code === "invalid_value") {
    return [unmetDemand(path, `must be ${issue.values.map((each) => show(each as Json)).join(" or ")}`, actual)];
  }
  // The specification only recommends ISO 8601, in which the zone is optional, and its `format: uri` asserts nothing.
  if (issue.code === "invalid_format" && (issue.format === "datetime" || issue.format === "url")) {
    const wanted = issue.format === "url" ? "an absolute URL" : "a date and time with a zone";
    return [{ ...unmetDemand(path, `must be ${wanted}`, actual), clientOnly: true }];
  }
  return [unmetDemand(path, `is invalid (${issue.message})`, actual, ": ")];
}
