import { type Json, partsOf } from "./json.js";
import type { Redactor } from "./redactor.js";
import { findIssuedSecrets } from "./secret-detection.js";

/** Under these keys even a short value is a secret. */
const PASSWORD_KEY = /(pass(word|wd|phrase|code)|secret|api[-_]?key)$/i;

/** Makes secrets of the credentials in what a person or a real client sends. Those of a test are made up, and stay in the log. */
export function hideCredentials(value: Json | undefined, redactor: Redactor, key = ""): void {
  if (typeof value !== "string") {
    for (const [name, part] of partsOf(value)) hideCredentials(part, redactor, typeof name === "string" ? name : key);
    return;
  }
  if (PASSWORD_KEY.test(key)) redactor.addNamed({ [key]: value }, "data");
  // One that the server issued is known already.
  for (const { value: secret, name } of findIssuedSecrets(value, key))
    if (redactor.text(secret) === secret) redactor.add(secret, name || "token");
}
