import { isAbsolute } from "node:path";
import { isSecretName } from "../core/redactor.js";
import type { Environment } from "./scope.js";

// These files get committed, so more counts as a secret here than in a log.

const MORE_NAMES = /(^|[\W_])(pass(wd|phrase|code)?|pwd|pat|auth|bearer|credentials?|creds|jwt|sig(nature)?|session)$/i;
/** `--key-file` and `--token-url` name where a secret is, and `MAX_TOKENS` counts something else. */
const ABOUT_SECRETS = /(file|path|dir|url|uri|tokens|type|mode|name)$/i;

export function namesSecret(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1_$2");
  return (isSecretName(name) || MORE_NAMES.test(words)) && !ABOUT_SECRETS.test(name);
}

/** Whether a secret can be looked for in other text. The password of a local database is often an everyday word. */
export const isDistinct = (value: string) => value.length >= 6 && !/^[a-z]{1,12}$/.test(value);

/** The secrets of an environment, by name. `PWD` and the like hold a path, and are none. */
export function secretsIn(env: Environment): [name: string, value: string][] {
  return Object.entries(env).flatMap(([name, value = ""]) =>
    namesSecret(name) && isDistinct(value) && !isAbsolute(value) ? [[name, value]] : [],
  );
}

const RANDOM = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const KNOWN_START =
  /^(sk|pk|rk|xox[a-z]|xapp|gh[pousr]|github_pat|glpat|hf|ntn|npm)[-_](?=.*[A-Z\d]).{12}|^(AKIA|AIza|eyJ).{16}/;

export const URL_PASSWORD = /(?<=\w:\/\/[^/@:\s]{0,100}:)[^/\s]+(?=@)/g;

/** The stretches of a text that may be one token. */
export const WORDS = /[\w+-]+(?:\.[\w+-]{10,}){0,2}={0,2}(?!\w)/g;

export const looksLikeToken = (word: string) => RANDOM.test(word) || KNOWN_START.test(word);
