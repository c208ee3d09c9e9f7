import { type Json, type JsonObject, listAt, mapScalars, partsOf } from "../core/json.js";
import { findSecrets, flagBefore, isDistinctive, isSecretName, replaceSpans } from "../core/secret-detection.js";
import { fill, referencesIn } from "./variable-syntax.js";
import type { EnvVars } from "./variables.js";

export interface SecretVariable {
  /** The environment variable that takes its place. */
  name: string;
  value: string;
  /** Where it was found, for messages. */
  from: string;
}

const VARIABLE = /(\$\{(?:[^{}]|\{[^{}]*\})*\})/;

/**
 * Replaces each secret in a server's settings with a variable. `declared` are values that are secret whatever they look like.
 * `listed` must go under `secrets` in the same file.
 */
export function withSecretsAsVariables(
  server: JsonObject,
  env: EnvVars,
  declared: Json[] = [],
): { server: JsonObject; secrets: SecretVariable[]; listed?: string[] } {
  const secrets: SecretVariable[] = [];
  const inherited = secretsIn(env);

  function variableFor(text: string, hint: string, from: string): string {
    if (referencesIn(text).length > 0) return text;
    const value = fill(text, () => "");
    let secret = secrets.find((each) => each.value === value);
    if (!secret) {
      secret = { name: variableNameFor(value, hint, env, secrets), value, from };
      secrets.push(secret);
    }
    return `\${env.${secret.name}}`;
  }

  /** `name` is the variable, header or flag whose value the text is. */
  function inside(text: string, name: string, from: string): string {
    const prefixed = (word: string) => `${name || "SERVER"}_${word}`;
    return replaceSpans(text, findSecrets(text, "settings", name), ({ value, by, name: key }) => {
      if (by === "url") return variableFor(value, prefixed("PASSWORD"), `the password in ${from}`);
      if (by === "look")
        return variableFor(
          value,
          value === text && name ? name : prefixed("TOKEN"),
          `what looks like a token in ${from}`,
        );
      const [hint, where] = [
        /^authorization$/i.test(key) ? "AUTH_TOKEN" : key,
        by === "name" ? from : `${key} in ${from}`,
      ];
      if (referencesIn(value).length === 0) return variableFor(value, hint, where);
      // The default of a variable is as secret as its value.
      return fill(
        value,
        (each) => (each.fallback ? `\${${each.name}:-${variableFor(each.fallback, hint, where)}}` : each.text),
        "$${",
      );
    });
  }

  /** Replaces known secrets, since a secret that has a name in one place may appear without one in another. */
  function repeats(text: string, _name: string, from: string): string {
    const known = [...secrets.map(({ name, value }) => [name, value] as const), ...inherited];
    return known.reduce(
      (rest, [name, value]) =>
        isDistinctive(value)
          ? outsideVariables(rest, (piece) => piece.replaceAll(value, () => variableFor(value, name, from)))
          : rest,
      text,
    );
  }

  const whole = (text: string, name: string, from: string) =>
    declared.includes(text) ? variableFor(text, name, from) : text;

  const hidden = [whole, repeats, inside, repeats].reduce(mapTexts, server);
  // Only these need listing under `secrets`. A run recognizes the others by their variables' names.
  const unnamed = secrets.filter(({ name, value }) => !isSecretName(name) && isDistinctive(value));
  const listed = unnamed.length > 0 ? unnamed.map(({ name }) => `\${env.${name}}`) : undefined;
  return { server: hidden, secrets, listed };
}

/** The name of the environment variable for a secret. `hint` is the name that it was found under. */
export function variableNameFor(value: string, hint: string, env: EnvVars, taken: { name: string }[]): string {
  const preferred = hint
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toUpperCase()
    .replace(/\W+/g, "_")
    .replace(/^_/, "");
  const isFree = (name: string) => (env[name] ?? value) === value && !taken.some((each) => each.name === name);
  // The shell may have expanded the secret from an environment variable. If so, reuse that variable.
  let name =
    env[preferred] === value ? preferred : (secretsIn(env).find(([, each]) => each === value)?.[0] ?? preferred);
  for (let number = 2; !isFree(name); number++) name = `${preferred}_${number}`;
  return name;
}

/** The environment variables whose whole value is a secret. */
export function secretsIn(env: EnvVars): [name: string, value: string][] {
  return Object.entries(env).flatMap(([name, value = ""]) =>
    isDistinctive(value) && findSecrets(value, "environment", name)[0]?.by === "name" ? [[name, value]] : [],
  );
}

const outsideVariables = (text: string, change: (piece: string) => string) =>
  text
    .split(VARIABLE)
    .map((piece, index) => (index % 2 === 0 ? change(piece) : piece))
    .join("");

/** Changes each text of the settings that may hold a secret. */
function mapTexts(server: JsonObject, change: (text: string, name: string, from: string) => string): JsonObject {
  const text = (value: Json, name: string, from: string) => {
    const changed = change(`${value}`, name, from);
    return changed === `${value}` ? value : changed;
  };
  const map = (values: Json | undefined, noun: string) =>
    values &&
    Object.fromEntries(
      partsOf(values).map(([name, value]) => [
        name,
        mapScalars(value, (each) => text(each, `${name}`, `the ${noun} ${name}`)),
      ]),
    );
  const word = (value: Json, index: number, words: Json[]) => {
    const flag = flagBefore(words, index);
    return text(value, flag, flag || "the command");
  };
  return {
    ...server,
    env: map(server.env, "variable"),
    headers: map(server.headers, "header"),
    command: server.command && listAt(server.command).map(word),
    args: server.args && listAt(server.args).map(word),
    userConfig: map(server.userConfig, "user setting"),
    url: server.url && text(server.url, "", "the URL"),
  };
}
