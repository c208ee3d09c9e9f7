import { type Json, type JsonObject, partsOf } from "../core/json.js";
import type { Redactor } from "../core/redactor.js";
import { asText } from "../core/text.js";
import { wordsOf } from "./command.js";
import type { Scope } from "./scope.js";
import type { Settings } from "./settings.js";
import { hasVariables } from "./template.js";

/** Tells the redactor the secrets of some settings, as far as the scope can fill them in. */
export function registerSecrets(
  { secrets, env, server, vars, auth, agent }: Settings,
  given: Scope,
  redactor: Redactor,
): void {
  const scope = given.with(vars);
  const texts = (templates: JsonObject) =>
    Object.fromEntries(scope.strict.available(templates).map(([name, value]) => [name, asText(value)]));
  for (const secret of Object.values(texts({ ...Object.fromEntries(secrets.entries()), key: auth?.key })))
    redactor.add(secret);
  for (const named of [env, server.env, server.headers]) redactor.addNamed(texts(named));
  const driver = typeof agent.driver === "object" ? wordsOf(agent.driver.command) : [];
  redactor.addFromWords(
    [server.url ?? "", ...(server.command ?? []), ...driver].map((word) => scope.lenient.text(word)),
  );
}

/** As above, for a file that is invalid: the message that says so quotes its lines. */
export function registerUncheckedSecrets(value: Json | undefined, redactor: Redactor): void {
  for (const [key, part] of partsOf(value)) {
    const literals = partsOf(part).filter(([, each]) => typeof each === "string" && !hasVariables(each));
    if (key === "secrets") for (const [, secret] of literals) redactor.add(`${secret}`);
    if (key === "auth") for (const [name, secret] of literals) if (name === "key") redactor.add(`${secret}`);
    if (key === "env" || key === "headers") redactor.addNamed(Object.fromEntries(literals) as Record<string, string>);
    registerUncheckedSecrets(part, redactor);
  }
}
