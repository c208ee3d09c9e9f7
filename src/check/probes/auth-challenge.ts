import type { Target } from "../../connection/link.js";
import { Skipped } from "../../core/errors.js";
import { parseJson, textAt } from "../../core/json.js";
import { isSecretName } from "../../core/redactor.js";
import { NOT_OPEN, type Probe, runsOnce } from "../probe.js";
import { openingRequest } from "./http.js";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function withoutCredentials(target: Target): Target {
  const url = target.url && new URL(target.url);
  if (url) url.username = url.password = "";
  for (const name of [...(url?.searchParams.keys() ?? [])].filter(isSecretName)) url?.searchParams.delete(name);
  return { ...target, url, headers: {} };
}

export const authChallenge: Probe = {
  rule: "auth-challenge",
  // A 401 is one reason why a server may not have opened.
  skip: (circumstances) =>
    circumstances.overHttp ? circumstances.survey && runsOnce(circumstances) : "it is for HTTP",
  async run(bench, { survey }) {
    const link = await bench.link({ change: withoutCredentials, stream: false });
    const response = await bench.exchange(link, openingRequest(survey));
    if (!link.client || response?.status !== 401)
      throw new Skipped(survey ? "the server asks for no credentials" : NOT_OPEN);
    const subject = "WWW-Authenticate";
    const challenge = response.stream.headers["www-authenticate"];
    if (!challenge) return [{ subject, message: "a 401 has no WWW-Authenticate header" }];
    const [, quoted, bare] = /resource_metadata=(?:"([^"]*)"|([^\s,]+))/i.exec(challenge) ?? [];
    const address = quoted ?? bare;
    if (address === undefined) return [];
    const unresolved = (evidence: string) => [
      { subject, message: `the resource metadata at ${address} does not resolve`, evidence },
    ];
    const url = URL.parse(address);
    if (!url || !/^https?:$/.test(url.protocol)) return unresolved("it is no absolute HTTP URL");
    const { hostname } = link.client.url;
    if (url.hostname !== hostname && !(LOOPBACK.test(url.hostname) && LOOPBACK.test(hostname))) {
      return [
        {
          subject,
          severity: "note",
          message: `the resource metadata at ${address} is on another host, and was not fetched`,
          fix: "Check it by hand.",
        },
      ];
    }
    const other = await bench.link({ change: () => ({ url, headers: {}, forceSse: false }), stream: false });
    const metadata = await bench.exchange(other, { method: "GET", headers: { accept: "application/json" } });
    if (metadata?.status !== 200) return unresolved(metadata ? `HTTP ${metadata.status}` : "no answer");
    const body = other.client && (await bench.deadline(other).race(other.client.text(metadata, 2 ** 20)));
    return textAt(parseJson(body ?? ""), "resource") === undefined
      ? unresolved('it is no JSON object with a "resource"')
      : [];
  },
};
