import { z } from "zod";
import { claims, scopes } from "./auth-settings.js";
import { environment, headers, keysAre, word } from "./schema-parts.js";

/** The built-in caller that has no credential. */
export const ANONYMOUS = "anonymous";

const callerSchema = z
  .strictObject({
    headers: headers.describe(
      "HTTP headers for this caller's requests, such as its API key. They are added to `server.headers`.",
    ),
    subject: word.describe("The user that this caller signs in as. It becomes the token's `sub` claim."),
    scopes: scopes.describe("The scopes of this caller's token. They replace `auth.scopes`."),
    claims: claims.describe("Extra claims for this caller's token. They are added to `auth.claims`."),
    env: environment.describe("For a stdio server: environment variables for this caller's own server process."),
  })
  .partial();

export const callersSchema = z
  .record(z.string(), callerSchema)
  .superRefine(
    keysAre((name) => (name === ANONYMOUS ? { message: `"${ANONYMOUS}" is a built-in caller` } : undefined)),
  );

export const callerChoiceSchema = z.union(
  [word, callerSchema],
  "a caller's name, or { headers, subject, scopes, claims, env }",
);

export type CallerDefinition = z.input<typeof callerSchema>;

/** What `as` takes: a name, or a caller's keys. */
export type CallerChoice = z.input<typeof callerChoiceSchema>;
