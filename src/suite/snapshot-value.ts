// What a snapshot holds of a reply, and how two snapshots differ.

import { createHash } from "node:crypto";
import { isJsonPath } from "../config/validate-expectation.js";
import type { Json } from "../core/json.js";
import { at, isObject, listAt, mapScalars, partsOf } from "../core/json.js";
import { parseData, withExactNumbers, withRoundedNumbers } from "../core/json-data.js";
import { compareExactly } from "../core/mismatch.js";
import type { Placeholder } from "../core/redactor.js";
import { mayBeRedactionOf, REDACTED } from "../core/redactor.js";
import { withDigest } from "../core/secret-digest.js";
import { withoutVolatile } from "../expectations/ignored-values.js";
import type { Observation, UnmetExpectation } from "../expectations/observation.js";
import { toUnmet } from "../expectations/to-unmet.js";
import { textsOf } from "../protocol/messages.js";
import { withPortableVariables } from "../server/portable-values.js";
import type { Session } from "../server/session.js";
import type { TestEnvironment } from "../server/test-environment.js";

export interface Snapshot {
  /** The step's `data`, or else its `text`. */
  value: Json;
  /** Each block of the reply, less the text that `value` already has. A snapshot may have been saved without them. */
  blocks?: Json[];
}

/** If a secret has several names, the one in `saved` is used, so that another name on another machine changes nothing. */
export function snapshotOf(
  { data, text, result }: Observation,
  { environment, variables }: Session,
  ignore: string[],
  saved?: Snapshot,
): Required<Snapshot> {
  const source = textsOf(result).find((each) => parseData(each) !== undefined) ?? text;
  const value = data === undefined ? text : withExactNumbers(data, source);
  const blocks = blocksOf(result, value, data === undefined);
  const portable = {
    value: withPortableVariables(value, variables.bindings.builtIn),
    blocks: blocks.map((each) => withPortableVariables(each, variables.bindings.builtIn)),
  };
  return redacted(withoutIgnored(portable, ignore), environment, saved);
}

/** The parts of a stored block that hold the server's own values. The others describe the block. */
const CONTENT_KEYS = ["json", "text", "uri", "name", "title", "description"];

/** Masks what `ignore` names. Its JSONPaths start at the value, and at the JSON of each block. */
export function withoutIgnored<Masked extends Snapshot>(snapshot: Masked, ignore: string[]): Masked {
  if (ignore.length === 0) return snapshot;
  const patterns = ignore.filter((each) => !isJsonPath(each));
  const mask = (value: Json) =>
    at(
      withoutVolatile({ structuredContent: value }, typeof value === "string" ? patterns : ignore).rest,
      "structuredContent",
    ) ?? null;
  const inBlock = (part: Json): Json => {
    if (Array.isArray(part)) return part.map(inBlock);
    if (!isObject(part)) return part;
    return Object.fromEntries(
      partsOf(part).map(([key, each]) => [key, (CONTENT_KEYS.includes(`${key}`) ? mask : inBlock)(each)]),
    );
  };
  return { ...snapshot, value: mask(snapshot.value), blocks: snapshot.blocks?.map(inBlock) };
}

function blocksOf(result: Json | undefined, value: Json, textIsValue: boolean): Json[] {
  // A `parallel` yields the results of its steps.
  if (Array.isArray(result)) return result.flatMap((each, index) => blocksOf(each, at(value, index) ?? null, false));
  const blocks = ["content", "contents", "messages"].flatMap((key) => listAt(result, key));
  const stored = blocks.map((block) => storedBlock(block, value, textIsValue));
  // `value` does not show whether the reply was structured, or where its text was split into blocks, so store that too.
  const lines = textsOf(result).map((text) => text.split("\n").length);
  return [
    ...stored,
    ...(at(result, "structuredContent") === undefined ? [] : [{ type: "structuredContent" }]),
    ...(textIsValue && lines.length > 1 ? [{ linesInEachText: lines }] : []),
  ];
}

function storedBlock(block: Json, value: Json, textIsValue: boolean): Json {
  if (Array.isArray(block)) return block.map((each) => storedBlock(each, value, textIsValue));
  if (!isObject(block)) return block;
  const parts = partsOf(block).flatMap(([key, part]): [string, Json][] => {
    if (key === "_meta") return [];
    // The audience decides whether a model sees the block. The other annotations, such as its time, change on their own.
    if (key === "annotations")
      return partsOf(part).flatMap(([name, each]) => (name === "audience" ? [[name, each]] : []));
    if (key === "resource" || key === "content") return [[key, storedBlock(part, value, textIsValue)]];
    if (typeof part !== "string") return [[`${key}`, part]];
    if (key === "data" || key === "blob")
      return [["sha256", createHash("sha256").update(part, "base64").digest("hex")]];
    if (key !== "text") return [[`${key}`, part]];
    if (textIsValue || part === value) return [];
    const parsed = parseData(part);
    const json = parsed === undefined ? undefined : withExactNumbers(parsed, part);
    if (json !== undefined && compareExactly(value, json).length === 0) return [];
    return [typeof json === "object" ? ["json", json] : [key, part]];
  });
  return Object.fromEntries(parts);
}

/**
 * A secret that the user gave is replaced by its name, which is the same on every machine. One that the server issued also
 * gets a short digest, so that the snapshot changes when the secret does.
 */
function redacted(
  snapshot: Required<Snapshot>,
  { project }: TestEnvironment,
  saved: Snapshot | undefined,
): Required<Snapshot> {
  const savedText = JSON.stringify(saved ?? "");
  const placeholder: Placeholder = (secret) => {
    if (secret.issued) return withDigest(secret);
    const { names } = secret;
    return `[redacted: ${names.find((name) => savedText.includes(`[redacted: ${name}]`)) ?? names[0]}]`;
  };
  const hide = (value: Json) => project.redactor.value(value, placeholder);
  return { value: hide(snapshot.value), blocks: snapshot.blocks.map(hide) };
}

/** How a reply differs from its saved snapshot. `lacks` names a part of the reply that the snapshot cannot judge. */
export function compareSnapshots(
  saved: Snapshot,
  seen: Required<Snapshot>,
  environment: TestEnvironment,
): { differences: UnmetExpectation[]; lacks?: string } {
  // Redact the saved snapshot again: a text that was not a secret when it was saved may be one now.
  const expected = redacted({ value: saved.value, blocks: saved.blocks ?? [] }, environment, saved);
  if (saved.blocks) {
    const differences = toUnmet(compareExactly(expected.value, seen.value), [], "$", seen.value);
    return {
      differences: [
        ...differences,
        ...toUnmet(compareExactly(expected.blocks, seen.blocks), [], "blocks", seen.blocks),
      ],
    };
  }
  // A snapshot without blocks also has rounded numbers, and secrets without their names.
  const [before, after] = [expected.value, withRoundedNumbers(seen.value)].map(withoutSecretNames) as [Json, Json];
  const mismatches = compareExactly(before, after);
  const certain = mismatches.filter(({ path }) => !mayBeRedactionOf(at(before, ...path), at(after, ...path)));
  const differences = toUnmet(certain, [], "$", after);
  if (seen.blocks.some(holdsMore)) return { differences, lacks: "some of its blocks" };
  if (JSON.stringify(seen.value).includes('{"$number":')) return { differences, lacks: "the last digits of a number" };
  return { differences, lacks: mismatches.length > certain.length ? "a text that was taken for a secret" : undefined };
}

function withoutSecretNames(value: Json): Json {
  const unnamed = (text: string) => text.replace(/\[redacted: [^\]]*\]+/g, REDACTED);
  return mapScalars(value, (each) => (typeof each === "string" ? unnamed(each) : each), unnamed);
}

/** Whether a stored block has content of its own, and does not only describe the text that `value` holds. */
function holdsMore(block: Json): boolean {
  if (at(block, "type") === "resource_link") return true;
  return partsOf(block).some(([key, part]) => ["text", "json", "sha256"].includes(`${key}`) || holdsMore(part));
}
