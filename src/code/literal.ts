import { type Json, mapScalars } from "../core/json.js";

/** Text in code is already what the user means: `${` in it is no variable. */
export function literal(value: Json): Json {
  const escaped = (text: string) => text.replaceAll("${", () => "$${");
  return mapScalars(value, (each) => (typeof each === "string" ? escaped(each) : each), escaped);
}
