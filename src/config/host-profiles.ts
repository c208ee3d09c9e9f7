import { resolve } from "node:path";
import * as z from "zod";
import { InvalidInput } from "../core/errors.js";
import { checkRegExp } from "../core/operators.js";
import { CLIENT_FEATURES } from "../protocol/contract.js";
import { REVISIONS } from "../protocol/revisions.js";
import { type HostLimit, type HostProfile, LIMIT_KEYS, SIZE_UNITS, SURFACES } from "../rules/hosts/profile.js";
import { NAMEABLE_HOSTS } from "../rules/hosts/profiles.js";
import type { ReadOptions } from "./files/read-source.js";
import { readSource } from "./files/read-source.js";
import { refineWith, word } from "./schema-parts.js";
import type { RelativePath } from "./settings.js";
import { inputErrorsOf } from "./validate.js";

const TERMS = new Set<keyof HostLimit>(Object.values(LIMIT_KEYS).flat());

const regExp = word.superRefine(
  refineWith((source) =>
    /^\(\?[ims]/.test(source) || checkRegExp(source) ? "expected a JavaScript regular expression" : undefined,
  ),
);

const limitSchema = z
  .strictObject({
    rule: z.enum(Object.keys(LIMIT_KEYS) as HostLimit["rule"][]),
    effect: z.enum(["degraded", "incompatible"]).optional(),
    source: word.optional(),
    date: word.optional(),
    keywords: z.array(word).optional(),
    required: z.array(word).optional(),
    pattern: regExp.optional(),
    replaces: regExp.optional(),
    syntax: z.array(word).optional(),
    schema: z.enum(["input", "output"]).optional(),
    text: z.enum(["descriptions", "instructions"]).optional(),
    most: z.number().int().min(0).optional(),
  })
  .superRefine(
    refineWith((limit) => {
      const own: readonly (keyof HostLimit)[] = LIMIT_KEYS[limit.rule];
      const foreign = [...TERMS].filter((key) => key in limit && !own.includes(key));
      if (foreign.length > 0)
        return foreign.map((key) => ({ at: [key], onKey: true, message: `${limit.rule} does not take "${key}"` }));
      const needed = own.filter((key) => key !== "text");
      return needed.length === 0 || needed.some((key) => key in limit)
        ? undefined
        : `${limit.rule} needs ${needed.join(" or ")}`;
    }),
  );

const size = z.number().int().min(1);

const resultLimitSchema = z
  .strictObject({
    characters: size,
    bytes: size,
    lines: size,
    tokens: size,
    reads: z.array(z.enum(["text", "structured"])).min(1),
    perTool: z.strictObject({ metaKey: word, most: size }),
  })
  .partial()
  .superRefine(
    refineWith((limit) =>
      SIZE_UNITS.some((unit) => unit in limit) ? undefined : `give one of ${SIZE_UNITS.join(", ")}`,
    ),
  );

const profileSchema = z.strictObject({
  id: word,
  revisions: z.array(z.enum(REVISIONS)).min(1).optional(),
  surfaces: z.array(z.enum(SURFACES)).optional(),
  features: z.array(z.enum(CLIENT_FEATURES)).optional(),
  limits: z.array(limitSchema).optional(),
  resultLimit: resultLimitSchema.optional(),
  firstPageOnly: z.boolean().optional(),
}) satisfies z.ZodType<HostProfile>;

/** The profiles of the hosts that the user named, by id. One from a file replaces the built-in one with its id. */
export async function readNamedHosts(paths: RelativePath[], options: ReadOptions): Promise<Map<string, HostProfile>> {
  const named = new Map<string, HostProfile>();
  for (const { path, folder } of paths) {
    const builtIn = NAMEABLE_HOSTS.find(({ id }) => id === path);
    const host = builtIn ?? (await readProfile(resolve(folder, path), options));
    if (!builtIn || !named.has(host.id)) named.set(host.id, host);
  }
  return named;
}

async function readProfile(file: string, options: ReadOptions): Promise<HostProfile> {
  const place = await readSource(file, options);
  const errors = inputErrorsOf(profileSchema, place.value);
  if (errors.length > 0) throw new InvalidInput(...errors.map((error) => place.problem(error)));
  return place.value as unknown as HostProfile;
}
