import { expect, test } from "vitest";
import { checkHost } from "../../src/rules/hosts/check-host.js";
import { HOSTS } from "../../src/rules/hosts/profiles.js";
import { object, tool } from "../check/cases.mjs";

function verdict(id, tools) {
  const contract = { tools, resources: [], templates: [], prompts: [], capabilities: {}, revisions: [] };
  const profile = HOSTS.find((host) => host.id === id);
  return checkHost(contract, profile).verdict;
}

test.for([
  ["openai", 128, "compatible"],
  ["openai", 129, "incompatible"],
  ["vscode", 129, "degraded"],
])("%s with %i tools is %s", ([id, length, expected]) => {
  const tools = Array.from({ length }, (_, index) => tool(`tool_${index}`));
  expect(verdict(id, tools)).toBe(expected);
});

test.for([
  ["^(?=.*a).+$", "incompatible"],
  ["^(?!\\.)[a-z.]+$", "incompatible"],
  ["(?<=a)b", "incompatible"],
  ["[a]\\\\(?<!a)b", "incompatible"],
  ["^[\\p{L}]+$", "incompatible"],
  ["^(?:a|b)(?<name>c)$", "compatible"],
  ["^\\(?=\\)?$", "compatible"],
  ["^[a-z\\](?!)]+$", "compatible"],
  ["^\\\\p{2}$", "compatible"],
])("openai with the pattern %s is %s", ([pattern, expected]) => {
  expect(verdict("openai", [tool("a", object({ a: { type: "string", pattern } }))])).toBe(expected);
});
