import { groupBy } from "../../core/group-by.js";
import type { Json } from "../../core/json.js";
import { asText, show } from "../../core/text.js";
import { behavioralChanges, type ChangeDetail, KEEP_OLD_NAME, wasAndIs } from "../change.js";
import { nameValues } from "./alternatives.js";
import type { Remark } from "./annotation-changes.js";
import { type Gap, isProved, OTHER_KEYS } from "./gap.js";

/** The schema of what a client sends may only widen, and the schema of what it receives may only narrow. */
export type Role = "input" | "output" | "arguments";

const DEFAULTED =
  'A key with a default need not be required. With zod 4, `z.toJSONSchema(schema, { io: "input" })` leaves it optional.';

/**
 * `unsafeGaps` go against the direction in which a schema may change, and `safeGaps` go with it. `obstacle` is a reason why a
 * proof may have been impossible.
 */
export function judge(
  unsafeGaps: Gap[],
  remarks: Remark[],
  safeGaps: Gap[],
  role: Role,
  obstacle?: string,
): ChangeDetail[] {
  const output = role === "output";
  const presence = new Map(
    remarks.flatMap(({ path, kind }) => (kind === "added" || kind === "removed" ? [[path, kind]] : [])),
  );
  const [unsafePaths, safePaths] = [unsafeGaps, safeGaps].map((gaps) => new Set(gaps.map(({ path }) => path))) as [
    Set<string>,
    Set<string>,
  ];
  const [unsafeValues, safeValues] = [valuesByPlace(unsafeGaps), valuesByPlace(safeGaps)];
  const unproved = (message: string, why = obstacle): ChangeDetail => ({
    verdict: "unproved",
    message: why ? `${message}; ${why}` : message,
  });
  // An argument that is gone breaks its callers, so it needs no witness.
  const lost = new Set(remarks.flatMap((each) => (!output && each.kind === "removed" && each.lost ? each.path : [])));
  const witnessed = new Set(unsafeGaps.filter(isProved).map(({ path }) => path));
  const unsafeChanges = unsafeGaps
    .filter((gap) => isProved(gap) || !lost.has(gap.path))
    .map((gap): ChangeDetail => {
      const message = describe(gap, role, !output, safeValues(gap), presence.get(gap.path));
      const { unknownFormat } = gap.cause;
      const [witness] = gap.witnesses;
      if (witness === undefined)
        return unproved(message, unknownFormat && `the format ${show(unknownFormat)} is unknown`);
      const how = output ? "may now be returned, and was not valid" : "was valid, and is now refused";
      const fix = !output && gap.cause.kind === "required" && gap.cause.hasDefault ? DEFAULTED : undefined;
      return {
        verdict: "breaking",
        message: message + (fix ? ", though it has a default" : ""),
        evidence: `${show(witness, 400)} ${how}`,
        fix,
        witness,
      };
    });
  const ofRemarks = remarks.flatMap((remark): ChangeDetail[] => {
    const place = role + remark.path;
    if (remark.kind === "undecidable") return [unproved(`${place}: ${remark.reason}`)];
    if (remark.kind === "annotation")
      return behavioralChanges(`${place}: ${remark.keyword}`, joined(remark.before), joined(remark.after));
    if (remark.kind === "removed" && lost.has(remark.path) && !witnessed.has(remark.path))
      return [lostArgument(place, remark.renamedTo)];
    if (unsafePaths.has(remark.path)) return [];
    if (remark.kind === "added") return [{ verdict: "additive", message: `${place} is new` }];
    if (output && safePaths.has(remark.path))
      return [{ verdict: "additive", message: `${place} was optional, and is no longer returned` }];
    return [{ verdict: "behavioral", message: `${place} is no longer declared` }];
  });
  // If a type was replaced by another, there is an unsafe and a safe gap at the same place. Report only the unsafe one.
  const aspectOf = ({ path, cause }: Gap) => (cause.kind === "keyword" ? `${path} ${cause.keyword}` : undefined);
  const reported = new Set(unsafeGaps.flatMap((gap) => aspectOf(gap) ?? []));
  const safeChanges = safeGaps
    .filter(
      (gap) =>
        !presence.has(gap.path) && !reported.has(aspectOf(gap) ?? "") && (isProved(gap) || !unsafePaths.has(gap.path)),
    )
    .map((gap): ChangeDetail => ({ verdict: "additive", message: describe(gap, role, output, unsafeValues(gap)) }));
  return [...unsafeChanges, ...ofRemarks, ...safeChanges];
}

function lostArgument(place: string, renamedTo: string | undefined): ChangeDetail {
  return {
    verdict: "breaking",
    message: `${place} is gone${renamedTo === undefined ? "" : `; it may have been renamed to ${renamedTo}`}`,
    evidence: "a caller that still sends it is refused, or its value is ignored",
    fix: renamedTo === undefined ? undefined : KEEP_OLD_NAME,
  };
}

function joined(values: Json[]): Json | undefined {
  return values.length > 1 ? values.map(asText).join("\n") : values[0];
}

/** Returns a lookup: for a gap, the values that `gaps` name at the same path. */
function valuesByPlace(gaps: Gap[]): (gap: Gap) => Json[] {
  const places = new Map(groupBy(gaps, ({ path }) => path).map((group) => [group[0].path, group]));
  return ({ path }) => (places.get(path) ?? []).flatMap(({ cause }) => (cause.kind === "values" ? cause.values : []));
}

/** `narrowed` means that the gap's source is the older schema. `contrast` are the values that changed in the other direction. */
function describe(
  { path, cause }: Gap,
  role: Role,
  narrowed: boolean,
  contrast: Json[],
  presence?: "added" | "removed",
): string {
  const place = role + path;
  const allowed = `${narrowed ? "no longer" : "now"} ${role === "output" ? "possible" : "allowed"}`;
  switch (cause.kind) {
    case "keyword": {
      const [before, after] = narrowed ? [cause.source, cause.target] : [cause.target, cause.source];
      return `${place}: ${cause.keyword} ${wasAndIs(before, after)}`;
    }
    case "values":
      return `${place}: ${nameValues(cause.values, contrast)} ${cause.values.length === 1 ? "is" : "are"} ${allowed}`;
    case "alternative":
      return `${place}: ${cause.alternative} is ${allowed}`;
    case "required":
      if (presence) return `${place} ${presence === "added" ? "is new, and required" : "was required, and is gone"}`;
      return `${place} is ${narrowed ? "now" : "no longer"} required`;
    case "forbidden":
      if (presence)
        return `${place} ${presence === "added" ? "is new, and extra keys were not allowed before" : "is gone"}`;
      if (path.endsWith(OTHER_KEYS)) return `${place.slice(0, -OTHER_KEYS.length)}: other keys are ${allowed}`;
      return `${place} is ${allowed}`;
    case "undecidable":
      return `${place}: ${cause.reason}`;
  }
}
