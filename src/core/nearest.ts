import { closest, distance } from "fastest-levenshtein";
import { some } from "./text.js";

/** What to tell someone who typed `name`: the nearest valid name, and the others where even that one is far off. */
export function nearest(name: string, valid: Iterable<string>): string {
  const names = [...valid];
  if (names.length === 0) return "";
  const typed = name.slice(0, 100).toLowerCase();
  const lowered = names.map((each) => each.toLowerCase());
  const edited = closest(typed, lowered);
  const near = distance(typed, edited) <= Math.max(2, typed.length / 3);
  const abbreviated = lowered.find((each) => typed.length > 2 && (each.startsWith(typed) || typed.startsWith(each)));
  const guess = `Did you mean "${names[lowered.indexOf(near ? edited : (abbreviated ?? edited))]}"?`;
  return near || abbreviated || names.length === 1 ? guess : `${guess} Valid: ${some(names, 30)}.`;
}
