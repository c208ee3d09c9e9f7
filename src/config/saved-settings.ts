import { at, type Json, type JsonObject, mapScalars, objectAt, partsOf } from "../core/json.js";
import { REDACTED } from "../core/redactor.js";
import { writtenSettings } from "./flags-to-config.js";
import type { Project } from "./project.js";
import { withSecretsAsVariables } from "./secrets-to-variables.js";
import { type Layer, mergeLayers } from "./settings.js";

/** The settings of the command line for a suite in `folder`, with variables for their secrets. */
export function savedSettings(typed: Layer[], folder: string, { env, redactor }: Project): JsonObject {
  const written = writtenSettings(typed, folder);
  const { server, listed } = withSecretsAsVariables(objectAt(written.server), env, mergeLayers(typed).secrets);
  // `--env` sets a variable for the steps and for the server, so reuse the server's form of each value.
  const shared = partsOf(written.env).map(([name]) => [name, at(server.env, name)]);
  const settings = {
    ...written,
    server: written.server && server,
    env: written.env && Object.fromEntries(shared),
    secrets: listed,
  };
  // The remaining secrets are known only from the config's `secrets`, so they get numbered variables.
  let unnamed = 0;
  const numbered = (word: Json) =>
    typeof word === "string" ? word.replaceAll(REDACTED, () => `\${env.SECRET_${++unnamed}}`) : word;
  return objectAt(mapScalars(redactor.value(settings), numbered));
}
