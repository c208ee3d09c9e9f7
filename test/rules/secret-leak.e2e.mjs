import { beforeAll, expect, test } from "vitest";
import { fixture, httpFixture, runSuite } from "../harness.mjs";

const KEY = "k-4711/0815";
const shows = (text, env, more) => ({ tool: "show", env: { FIXTURE_SHOWN: text, ...env }, ...more });
/** The server shows a text that it read from a file, so that the text is no setting of its own. */
const reads = (text, more) => ({
  ...more,
  steps: [...(more.steps ?? []), { tool: "fetch", arguments: { url: "${backend.api}/" } }],
  backends: { api: [{ when: { path: "/" }, reply: { text } }] },
});
const withKey = { env: { API_KEY: KEY } };

/** What happens, the test, and the finding that it must draw, if any. */
const CASES = [
  ["a key from the environment", reads(`bad key ${KEY}`, withKey), "error API_KEY"],
  ["a key in a URL's query", reads(`GET /?k=${encodeURIComponent(KEY)}`, withKey), "error API_KEY"],
  ["a key in a Basic header", reads(`Basic ${btoa(`me:${KEY}`)}`, withKey), "error API_KEY"],
  ["an inherited token", reads("inherited-123", {}), "error OUTER_TOKEN"],
  ["a password in a URL", reads("hunter2 refused", { env: { DB_URL: "pg://me:hunter2@db" } }), "error DB_URL"],
  [
    "a flag's value",
    reads(KEY, { server: { command: ["sh", "-c", 'exec node "$0"', fixture()[1], "--api-key", KEY] } }),
    "error --api-key",
  ],
  ["a header", reads(KEY, { server: { ...httpFixture(), headers: { "X-Api-Key": KEY } } }), "error X-Api-Key"],
  ["a value under `secrets`", shows("plain old words", {}, { secrets: ["plain old words"] }), "error FIXTURE_SHOWN"],
  ["a key that may be public", reads(KEY, { env: { PUBLIC_KEY: KEY } }), "warning PUBLIC_KEY"],
  [
    "a key that an earlier request sent",
    reads(KEY, { ...withKey, steps: [{ tool: "echo", arguments: { text: KEY } }] }),
    "warning API_KEY",
  ],
  ["a key that the request sent", { ...withKey, tool: "echo", arguments: { text: KEY } }],
  [
    "a password with digits that is also a name",
    reads("shop2024", { env: { PGPASSWORD: "shop2024", PGDATABASE: "shop2024" } }),
    "warning PGPASSWORD",
  ],
  ["the id of a key", reads(KEY, { env: { API_KEY_ID: KEY } })],
  [
    "a key on stderr",
    {
      ...withKey,
      list: "tools",
      server: { command: ["sh", "-c", 'echo "key $API_KEY" >&2; exec node "$0"', fixture()[1]] },
    },
    "warning API_KEY",
  ],
  ["a masked key", reads("k-47…", withKey)],
  ["a secret that the server never got", reads("other-4711", { secrets: ["other-4711"] })],
  ["a password that is a word", reads("the postgres database", { env: { DB_PASSWORD: "postgres" } })],
  ["a password that is also a name", reads("shop_db", { env: { DB_PASSWORD: "shop_db", DB_NAME: "shop_db" } })],
  ["the path of a key", reads("no file /etc/app/key.pem", { env: { PRIVATE_KEY: "/etc/app/key.pem" } })],
  ["a folder named like a token", reads("in /srv/hf-datasets-2024-a", { env: { DATA: "/srv/hf-datasets-2024-a" } })],
  ["a sign-in method", reads("using managed-identity", { env: { CLOUD_AUTH: "managed-identity" } })],
  ["an id", reads("a1b2c3d4e5f6a7b8c9d0e1f2", { env: { TENANT: "a1b2c3d4e5f6a7b8c9d0e1f2" } })],
];

let report;
beforeAll(async () => {
  const tests = CASES.map(([name, more]) => ({ name, server: { command: fixture() }, ...more }));
  report = await runSuite({ tests }, [], { env: { OUTER_TOKEN: "inherited-123" } });
});

test.for(CASES)("%s", ([name, , expected]) => {
  const { findings, status } = report.test(name);
  const found = findings.map(({ rule, severity, message }) => `${rule} ${severity} ${message.split(" from ")[1]}`);
  expect(found.map((each) => each.toLowerCase())).toEqual(expected ? [`secret-leak ${expected}`.toLowerCase()] : []);
  expect(status).toBe(expected?.startsWith("error") ? "failed" : "passed");
});

test("the report shows where the secret was, and not the secret", () => {
  expect(report.test(CASES[0][0]).findings[0].evidence).toMatch(
    /^in result\.content\[0\]\.text: .*bad key \[the secret\]/,
  );
  expect(report.stdout).not.toMatch(/4711|hunter2|inherited-123/);
});
