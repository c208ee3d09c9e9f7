import { type Json, partsOf } from "../core/json.js";
import type { Redactor } from "../core/redactor.js";
import type { Scope } from "./scope.js";
import type { Settings } from "./settings.js";
import { hasVariables } from "./template.js";

/** Tells the redactor the secrets of some settings, as far as the scope can fill them in. */
export function registerSecrets({ secrets, env, server }: Settings, scope: Scope, redactor: Redactor): void {
  const filled = (text: string) => !scope.bindings.lenient || !hasVariables(text);
  for (const secret of secrets.map((each) => scope.text(each)).filter(filled)) redactor.add(secret);
  for (const named of [env, server.env, server.headers]) {
    redactor.addNamed(Object.fromEntries(Object.entries(scope.texts(named)).filter(([, value]) => filled(value))));
  }
  const url = scope.text(server.url ?? "");
  const password = /^\w+:\/\/[^/@:]*:([^/@]+)@/.exec(url)?.[1];
  if (password && filled(password)) redactor.add(password);
  redactor.addNamed(Object.fromEntries(new URLSearchParams(url.split("?")[1])));
}

/** As above, for a file that is invalid: the message that says so quotes its lines. */
export function registerUncheckedSecrets(value: Json | undefined, redactor: Redactor): void {
  for (const [key, part] of partsOf(value)) {
    const literals = partsOf(part).filter(([, each]) => typeof each === "string" && !hasVariables(each));
    if (key === "secrets") for (const [, secret] of literals) redactor.add(`${secret}`);
    if (key === "env" || key === "headers") redactor.addNamed(Object.fromEntries(literals) as Record<string, string>);
    registerUncheckedSecrets(part, redactor);
  }
}
