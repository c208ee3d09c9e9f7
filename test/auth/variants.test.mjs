import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { assertClientVariants, serveClientVariants } from "../../dist/auth.js";
import { linkedProject } from "../code/in-code.mjs";
import { startOwnIssuer } from "../fixtures/own-issuer.mjs";
import { pageBlocks, REDIRECT } from "./oauth.mjs";

async function served(options) {
  const variants = await serveClientVariants({ redirectUri: REDIRECT, ...options });
  onTestFinished(variants.close);
  return variants;
}

/** The message with which the assertion fails on a team's own server, if it does. */
async function verdict(options, changes) {
  const own = await startOwnIssuer(options);
  onTestFinished(own.close);
  const consent = async (url) => {
    const init = { method: "POST", headers: { cookie: "session=1" }, body: "answer=yes", redirect: "manual" };
    return Object.fromEntries(new URL((await fetch(url, init)).headers.get("location")).searchParams);
  };
  const assertion = assertClientVariants({ variants: await served(), ...own.endpoints, consent, ...changes });
  return assertion.catch(({ message }) => message);
}

test("each variant is served, under a public URL if one is given, and differs in one grant", async () => {
  const { url, documents } = await served({ publicUrl: "https://proxy.invalid/clients/" });
  for (const [name, document] of Object.entries(documents)) {
    expect(await (await fetch(`${url}/${name}.json`)).json()).toEqual(document);
    expect(document).toMatchObject({
      client_id: `https://proxy.invalid/clients/${name}.json`,
      redirect_uris: [REDIRECT],
    });
  }
  expect(Object.entries(documents).map(([name, { grant_types }]) => `${name} ${grant_types}`)).toEqual([
    "basic authorization_code,refresh_token",
    "jwtBearerExtension authorization_code,refresh_token,urn:ietf:params:oauth:grant-type:jwt-bearer",
    "deviceCodeExtension authorization_code,refresh_token,urn:ietf:params:oauth:grant-type:device_code",
    "genericExtension authorization_code,refresh_token,urn:example:params:oauth:grant-type:extension",
  ]);
  expect((await fetch(`${url}/other.json`)).status).toBe(404);
});

test("a server that ignores unknown grants passes", async () => {
  expect(await verdict()).toBeUndefined();
});

test.for([
  [
    { refusesAt: "callback" },
    /^3 of 4.*basic: passed.*extension\): the callback has the error unauthorized_client.*Ignore/s,
  ],
  [{ refusesAt: "token" }, /^3 of 4.*HTTP 400 with the error invalid_client: cannot redeem \[redacted\]/s],
  [{ fault: "no-token" }, /^4 of 4.*HTTP 200 with no access token.*Even the basic variant fails/s],
  [{ fault: "no-state" }, /^4 of 4.*lacks the state/s],
])("a server with %j fails, and no code or token is quoted", async ([options, says]) => {
  const message = await verdict(options);
  expect(message).toMatch(says);
  expect(message).not.toContain("secret-");
});

test("a wrong call is not blamed on the server", async () => {
  expect(await verdict({}, { variants: undefined })).toMatch(/^assertClientVariants: options.variants: expected/);
  expect(await verdict({}, { consent: async () => {} })).toMatch(/^assertClientVariants: consent must return/);
});

test("the scripts of the OAuth page run, and no listener keeps one running", async () => {
  const blocks = pageBlocks("script");
  const folder = linkedProject({
    ...Object.fromEntries(blocks.map((code, index) => [`${index}.js`, code])),
    "all.js": blocks.map((_, index) => `await import("./${index}.js");`).join("\n"),
  });
  const result = await folder.run(["all.js"], { program: [process.execPath], env: { ISSUER: "http://127.0.0.1" } });
  expect([blocks.length, result]).toEqual([3, { code: 0, stdout: "", stderr: "" }]);
});

test.for([
  [
    "auth",
    "AuthOptions AuthorizationServer AuthorizationServerOptions CallbackParameters ClientVariants CredentialRequest OAuthClient TokenOptions TokenVerifier assertAuth assertClientVariants createTokenVerifier serveClientVariants startAuthorizationServer",
  ],
  [
    "index",
    "Backend CallOptions Config Connection Contract HostProfile HostVerdict Manifest Mcp Reply Report Suite Workspace assertContract checkHost connect defineSuite runSuite",
  ],
  ["vitest", "Agent AgentReply AgentRun createTest expect"],
  ["playwright", "AuthorizeOptions McpFixture McpOptions OAuth Views expect test"],
])("the entry point %s exports just these values and types", ([entry, names]) => {
  const declarations = readFileSync(new URL(`../../dist/types/${entry}.d.ts`, import.meta.url), "utf8");
  const exported = [...declarations.matchAll(/^export (?:(?:type )?\{(.*?)\}|(?:declare )?\w+ (\w+)|(\*))/gm)].flatMap(
    ([, list, name, all]) => (list ?? name ?? all).match(/\b(?!type\b)\w+|\*/g) ?? [],
  );
  expect(exported.sort()).toEqual(names.split(" "));
});
