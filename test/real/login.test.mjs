import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { OAuthError } from "@modelcontextprotocol/server";
import { chromium } from "@playwright/test";
import { createRemoteJWKSet, jwtVerify } from "jose";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { deployedServer, user } from "../auth/deployed.mjs";
import { fixturePath } from "../harness.mjs";
import { launchOptions } from "./chromium.mjs";
import { cache, node22 } from "./parts.mjs";

const PASSED = { code: 0, findings: [] };
let issuer;

beforeAll(async () => {
  execFileSync(join(import.meta.dirname, "install-issuer.sh"));
  const args = [fixturePath("oidc-issuer.mjs"), join(cache, "issuer")];
  const provider = spawn(node22, args, { stdio: ["ignore", "pipe", "ignore"] });
  [issuer] = await once(createInterface({ input: provider.stdout }), "line");
  return () => provider.kill();
});

function guardedServer() {
  const keys = createRemoteJWKSet(new URL(`${issuer}/jwks`));
  return deployedServer(issuer, {
    async verifyAccessToken(token) {
      const refuse = ({ code }) => Promise.reject(new OAuthError("invalid_token", code));
      const { payload } = await jwtVerify(token, keys, { issuer }).catch(refuse);
      const { client_id: clientId, scope, exp: expiresAt, aud } = payload;
      return { token, clientId, scopes: scope.split(" "), expiresAt, resource: new URL(aud), extra: payload };
    },
  });
}

/** Opens an address in Chromium, does what `act` does, and waits for our page with this title. */
const inChromium = (act, title) => async (address) => {
  const browser = await chromium.launch(launchOptions);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(address.href);
  await act(page);
  await page.getByRole("heading", { name: title }).waitFor();
};

async function approve(page) {
  await page.locator("[name=login]").fill("ada");
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
}

test("a user signs in at oidc-provider in Chromium, runs commands, is refreshed, and signs out", async () => {
  const ada = user((await guardedServer()).url, "ada");
  expect((await ada.run(["run"])).code).toBe(3);
  expect(await ada.logIn(inChromium(approve, "Almost done"))).toMatchObject({ code: 0, stderr: "" });
  for (const command of ["run", "check", "auth"]) expect(await ada.report([command]), command).toMatchObject(PASSED);

  // This issuer revokes the grant if a refresh token is used twice, so the second round shows that none was.
  for (const round of [1, 2]) {
    const { refreshToken } = ada.stored();
    ada.edit({ renewAt: 0 });
    const runs = [1, 2, 3].map((each) => ada.report(["run", "--out", `out/${round}-${each}`], { ownProcess: true }));
    expect(await Promise.all(runs)).toMatchObject([PASSED, PASSED, PASSED]);
    expect(ada.stored().refreshToken).not.toBe(refreshToken);
  }

  const [[file], copy] = [ada.logins(), ada.stored()];
  expect((await ada.run(["auth", "logout"])).stdout).toContain("revoked and removed");
  expect((await ada.run(["run"])).stdout).toContain("wants credentials");
  writeFileSync(file, JSON.stringify({ ...copy, renewAt: 0 }));
  expect((await ada.run(["run"])).stdout).toContain("cannot use the stored login: invalid_grant");
});

test("a user who cancels is told which step failed", async () => {
  const ada = user((await guardedServer()).url, "ada");
  const cancel = (page) => page.getByRole("link", { name: "Cancel" }).click();
  const { code, stderr } = await ada.logIn(inChromium(cancel, "Not signed in"));
  expect([code, stderr]).toEqual([
    3,
    expect.stringContaining("cannot get your approval in the browser: access_denied"),
  ]);
});

test("CI signs in there with a client's id and secret", async () => {
  const { url } = await guardedServer();
  const ci = user(url, "ci", {
    "wiretrial.yaml": { server: { url }, auth: { clientId: "ci", clientSecret: "${env.S}" } },
  });
  expect(await ci.report(["run"], { env: { S: "secret-of-the-ci-client" } })).toMatchObject(PASSED);
});
