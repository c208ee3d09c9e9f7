import type { Json, JsonObject } from "../core/json.js";
import { isObject, partsOf } from "../core/json.js";
import type { Redactor } from "../core/redactor.js";
import { asText } from "../core/text.js";
import type { CallerDefinition } from "./caller-settings.js";
import type { Settings } from "./settings.js";
import { wordsOf } from "./split-command.js";
import { hasVariables, soleReference } from "./variable-syntax.js";
import type { Variables } from "./variables.js";

/** Registers the secrets in some settings with the redactor, as far as their variables can be filled in now. */
export function registerSecrets(
  { secrets, env, server, vars, auth, agent, callers }: Settings,
  given: Variables,
  redactor: Redactor,
): void {
  const variables = given.with(vars);
  const texts = (templates: JsonObject) => availableTexts(templates, variables);
  const listed = secrets.map((secret, index) => [
    soleReference(secret)?.name.replace(/^env\./, "") ?? `secrets[${index}]`,
    secret,
  ]);
  const ofAuth = { "auth.key": auth?.key, "auth.clientSecret": auth?.clientSecret };
  for (const [name, secret] of Object.entries(texts({ ...Object.fromEntries(listed), ...ofAuth })))
    redactor.add(secret, name);
  const driver = typeof agent.driver === "object" ? wordsOf(agent.driver.command) : [];
  const words = [server.url ?? "", ...(server.command ?? []), ...driver];
  redactor.addFromWords(words.map((word) => variables.lenient.text(word)));
  const maps = [env, server.env, server.headers, server.userConfig];
  for (const named of maps) redactor.addNamed(texts(named));
  redactor.addNamed(texts(vars), "data");
  // Random-looking text counts only if the user wrote it literally. A variable's value, such as a captured id, is often random.
  redactor.addFromWords(words, "settings");
  for (const named of maps) redactor.addNamed(literalsOf(named), "settings");
  for (const caller of Object.values(callers)) registerCallerSecrets(caller, variables, redactor);
}

/** Registers the secrets in a caller's headers and environment. */
export function registerCallerSecrets(
  { headers = {}, env = {} }: CallerDefinition,
  variables: Variables,
  redactor: Redactor,
): void {
  for (const named of [headers, env]) {
    redactor.addNamed(availableTexts(named, variables));
    redactor.addNamed(literalsOf(named), "settings");
  }
}

function availableTexts(templates: JsonObject, variables: Variables): Record<string, string> {
  return Object.fromEntries(variables.strict.available(templates).map(([name, value]) => [name, asText(value)]));
}

/** Like `registerSecrets`, for a file that may be invalid, since an error message quotes the file's lines. */
export function registerUncheckedSecrets(value: Json | undefined, redactor: Redactor): void {
  for (const [key, part] of partsOf(value)) {
    const literals = literalsOf(part);
    if (key === "secrets")
      for (const secret of typeof part === "string" ? [part] : Object.values(literals)) redactor.add(secret);
    else if (key === "auth")
      for (const name of ["key", "clientSecret"]) redactor.add(literals[name] ?? "", `auth.${name}`);
    else if (key === "vars") redactor.addNamed(literals, "data");
    else if (["env", "headers", "userConfig", "command", "args", "url"].includes(`${key}`)) {
      if (isObject(part)) redactor.addNamed(literals, "settings");
      else redactor.addFromWords([part].flat().map(asText), "settings");
    }
    registerUncheckedSecrets(part, redactor);
  }
}

function literalsOf(values: Json | undefined): Record<string, string> {
  const literals = partsOf(values).filter(([, each]) => typeof each !== "object" && !hasVariables(each));
  return Object.fromEntries(literals.map(([name, each]) => [name, `${each}`]));
}
