import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import * as z from "zod";
import { readJson } from "../config/files/json-source.js";
import { LocatedValue } from "../config/files/located-value.js";
import { writeStored } from "../config/files/stored-file.js";
import { TextFile } from "../config/files/text-file.js";
import { inputErrorsOf } from "../config/validate.js";
import { InvalidInput, NoVerdict } from "../core/errors.js";
import { FORMAT_VERSION } from "../core/events.js";
import { refuseNewer } from "../core/format-version.js";
import { at, nestsDeeper, parseJson } from "../core/json.js";
import type { Limits } from "../core/limits.js";
import { FIXED_LIMITS } from "../core/limits.js";
import { describeFileError } from "../environment/file-error.js";
import { CLIENT_FEATURES, type Contract } from "../protocol/contract.js";

export const CONTRACT_NAME = "wiretrial.contract.json";
export const SAVE_IT = "Write one with `wiretrial contract save`.";

const named = z.array(z.looseObject({ name: z.string() }));
const fileSchema = z.looseObject({
  formatVersion: z.literal(FORMAT_VERSION),
  revisions: z.array(z.string()),
  capabilities: z.looseObject({}),
  needs: z.array(z.enum(CLIENT_FEATURES)).optional(),
  instructions: z.string().optional(),
  tools: named,
  resources: z.array(z.looseObject({ uri: z.string() })),
  templates: z.array(z.looseObject({ uriTemplate: z.string() })),
  prompts: named,
});
export const CONTRACT_KEYS = ["serverInfo", ...Object.keys(fileSchema.shape)];

/** Reads a saved contract or a manifest. Checks only the JSON syntax, the depth and the format version. */
export function readContractData(file: TextFile): LocatedValue {
  const place = new LocatedValue(readJson(file));
  if (nestsDeeper(place.value, FIXED_LIMITS.dataDepth)) throw file.invalidAt(0, "the JSON nests too deep");
  refuseNewer(place.value, file.shown);
  return place;
}

export function parseContract(file: TextFile): Contract {
  const place = readContractData(file);
  if (at(place.value, "formatVersion") === undefined)
    throw new InvalidInput({ message: `${file.shown} is not a contract: it has no formatVersion`, fix: SAVE_IT });
  const errors = inputErrorsOf(fileSchema, place.value);
  if (errors.length > 0) throw new InvalidInput(...errors.map((error) => place.problem(error)));
  return place.value as unknown as Contract;
}

/** Throws unless the file is missing, empty or a contract. A broken contract, as after a merge conflict, may be overwritten. */
export function refuseToReplace(path: string, shown: string, limits: Limits): void {
  if (!existsSync(path)) return;
  const { text } = new TextFile(path, shown, limits);
  refuseNewer(parseJson(text), shown);
  const ours =
    basename(path) === CONTRACT_NAME ||
    ['"formatVersion"', '"revisions"', '"capabilities"'].every((key) => text.includes(key));
  if (!ours && text.trim() !== "")
    throw new InvalidInput({
      message: `${shown} is not a contract, and would be overwritten`,
      fix: "Name another file, or delete this one.",
    });
}

/** Writes atomically: afterwards the file is either the whole new contract or the old one. */
export function writeContract(contract: Contract, path: string, shown: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeStored(path, contract);
  } catch (error) {
    throw new NoVerdict(`cannot write ${shown}: ${describeFileError(error)}`);
  }
}
