import { existsSync } from "node:fs";
import { type Json, type JsonObject, listAt, partsOf } from "../core/json.js";
import { isSecretName } from "../core/redactor.js";
import type { Environment } from "./scope.js";
import { isDistinct, looksLikeToken, namesSecret, secretsIn, URL_PASSWORD, WORDS } from "./secret-signs.js";
import { fill, referencesIn } from "./template.js";

export interface Secret {
  /** The environment variable that takes its place. */
  name: string;
  value: string;
  /** Where it was, in words. */
  from: string;
}

const SCHEME = /^(Bearer|Basic|Token) +/i;
/** A switch is no secret, whatever its name. */
const SWITCH = /^(true|false|yes|no|on|off|none|[01]|)$/i;
/** `NAME=value`, `--name=value` or `Name: value`. */
const LEADING_PAIR = /^(-*([\w-]+)(?:=|:(?!\/\/) *))(.+)/s;
/** As in a query, or a database's connection string. */
const LATER_PAIR = /(?<=[?&; ]-*)((\w[\w-]*)=)([^&;#\s]+)/g;
const JSON_PAIR = /("([\w-]+)" *: *")((?:[^"\\]|\\.)+)/g;
/** What follows `--no-auth` is another argument. */
const FLAG_WITH_VALUE = /^--(?!no-|skip-|disable-)[\w-]+$/;
const VARIABLE = /(\$\{(?:[^{}]|\{[^{}]*\})*\})/;

/** The settings of a server with a variable in place of each secret. `listed` is what their file must have under `secrets`. */
export function withSecretsAsVariables(
  server: JsonObject,
  env: Environment,
): { server: JsonObject; secrets: Secret[]; listed?: string[] } {
  const secrets: Secret[] = [];
  const inherited = secretsIn(env);

  function variableFor(text: string, hint: string, from: string): string {
    if (SWITCH.test(text) || referencesIn(text).length > 0) return text;
    const value = fill(text, () => "");
    let secret = secrets.find((each) => each.value === value);
    if (!secret) {
      const wish = hint
        .replace(/([a-z])([A-Z])/g, "$1_$2")
        .toUpperCase()
        .replace(/\W+/g, "_")
        .replace(/^_/, "");
      const isFree = (name: string) => (env[name] ?? value) === value && !secrets.some((each) => each.name === name);
      // The shell may have put it in from a variable, which is then set already.
      let name = env[wish] === value ? wish : (inherited.find(([, each]) => each === value)?.[0] ?? wish);
      for (let number = 2; !isFree(name); number++) name = `${wish}_${number}`;
      secret = { name, value, from };
      secrets.push(secret);
    }
    return `\${env.${secret.name}}`;
  }

  /** `name` is the variable, header or flag under which a text stands. */
  function byName(text: string, name: string, from: string): string {
    if (!namesSecret(name)) return text;
    const [scheme = ""] = SCHEME.exec(text) ?? [];
    const hint = /^authorization$/i.test(name) ? "AUTH_TOKEN" : name;
    if (referencesIn(text).length === 0) return scheme + variableFor(text.slice(scheme.length), hint, from);
    return fill(
      text,
      (each) => (each.fallback ? `\${${each.name}:-${variableFor(each.fallback, hint, from)}}` : each.text),
      "$${",
    );
  }

  function inside(text: string, name: string, from: string): string {
    const named = (_: string, start: string, key: string, value: string): string =>
      start + (namesSecret(key) ? byName(value, key, `${key} in ${from}`) : value.replace(LEADING_PAIR, named));
    const prefixed = (word: string) => (name ? `${name}_${word}` : `SERVER_${word}`);
    const rest = byName(text, name, from)
      .replace(URL_PASSWORD, (password) => variableFor(password, prefixed("PASSWORD"), `the password in ${from}`))
      .replace(LEADING_PAIR, named)
      .replace(LATER_PAIR, named)
      .replace(JSON_PAIR, named);
    // A digest and a commit say which version is meant.
    const byLook = (word: string, at: number, piece: string) =>
      looksLikeToken(word) && !/(sha256:|[@#])$/.test(piece.slice(0, at))
        ? variableFor(word, word === text && name ? name : prefixed("TOKEN"), `what looks like a token in ${from}`)
        : word;
    const isPath = existsSync(text) || /^\$\{(root|env\.HOME)\}/.test(text);
    return isPath ? rest : outsideVariables(rest, (piece) => piece.replace(WORDS, byLook));
  }

  /** A secret that one place names may stand unnamed in another. */
  function repeats(text: string, _name: string, from: string): string {
    const known = [...secrets.map(({ name, value }) => [name, value] as const), ...inherited];
    return known.reduce(
      (rest, [name, value]) =>
        isDistinct(value)
          ? outsideVariables(rest, (piece) => piece.replaceAll(value, () => variableFor(value, name, from)))
          : rest,
      text,
    );
  }

  const hidden = [repeats, inside, repeats].reduce(mapTexts, server);
  // Runs know the others by their names.
  const unnamed = secrets.filter(({ name, value }) => !isSecretName(name) && isDistinct(value));
  const listed = unnamed.length > 0 ? unnamed.map(({ name }) => `\${env.${name}}`) : undefined;
  return { server: hidden, secrets, listed };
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
    Object.fromEntries(partsOf(values).map(([name, value]) => [name, text(value, `${name}`, `the ${noun} ${name}`)]));
  const word = (value: Json, index: number, words: Json[]) => {
    const [flag = ""] = `${value}`.startsWith("-") ? [] : (FLAG_WITH_VALUE.exec(`${words[index - 1]}`) ?? []);
    return text(value, flag, flag || "the command");
  };
  return {
    ...server,
    env: map(server.env, "variable"),
    headers: map(server.headers, "header"),
    command: server.command && listAt(server.command).map(word),
    url: server.url && text(server.url, "", "the URL"),
  };
}
