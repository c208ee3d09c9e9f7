import { InvalidInput } from "./errors.js";
import { FORMAT_VERSION } from "./events.js";
import { at, type Json } from "./json.js";

export class NewerFormat extends InvalidInput {}

export function refuseNewer(content: Json | undefined, shown: string): void {
  const version = at(content, "formatVersion");
  if (typeof version === "number" && version > FORMAT_VERSION)
    throw new NewerFormat({ message: `${shown} has the newer format ${version}`, fix: "Upgrade wiretrial." });
}
