// The variables that make a server's HTTP clients use the proxy, and trust its authority.

import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import tls from "node:tls";
import type { EnvVars } from "../config/variables.js";
import type { Launch } from "../environment/child-process-group.js";
import { allSetTo, proxyVariables } from "../environment/proxy-variables.js";
import { type ProxyRoute, ROUTE_VARIABLE } from "./redirect-node.js";

/** Each names a file that replaces a client's usual authorities. */
const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "AWS_CA_BUNDLE",
  "HTTPLIB2_CA_CERTS",
  "GIT_SSL_CAINFO",
];
/** Each names a file that adds to them. */
const EXTRA_VARIABLES = ["NODE_EXTRA_CA_CERTS", "DENO_CERT"];

const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "::1"];

/** A URL's host without the brackets of an IPv6 address. */
export const hostOf = ({ hostname }: URL) => hostname.replace(/^\[|\]$/g, "");

/** The certificates in the files that the user's variables name. */
export function userCertificates(env: EnvVars, cwd: string): string[] {
  const files = new Set([...BUNDLE_VARIABLES, ...EXTRA_VARIABLES].flatMap((name) => env[name] || []));
  return [...files].flatMap((file) => {
    try {
      return readFileSync(resolve(cwd, file), "latin1");
    } catch {
      // A variable that no client of this server reads may well name a missing file.
      return [];
    }
  });
}

/** Returns the variables to add to a launch, and writes the files that they name into `folder`. */
export function clientEnvironment({ command, cwd, env }: Launch, route: ProxyRoute, folder: string): EnvVars {
  // This code is built into several folders of the package.
  const dist = join(dirname(createRequire(import.meta.url).resolve("wiretrial/package.json")), "dist");
  const write = (name: string, certificates: string[]) => {
    writeFileSync(join(folder, name), certificates.join("\n"), "latin1");
    return join(folder, name);
  };
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(dist, "sitecustomize.py"), join(folder, "sitecustomize.py"));
  const trusted = [route.ca, ...userCertificates(env, cwd)];
  // Node takes much longer to start with NODE_EXTRA_CA_CERTS, and gets the authority from the preload anyway.
  const isNode = /^node(\.exe)?$/i.test(basename(command[0] ?? ""));
  const namedHosts = route.origins.map((origin) => hostOf(new URL(origin)));
  return {
    ...proxyVariables(
      `http://127.0.0.1:${route.port}`,
      LOOPBACK_HOSTS.filter((host) => !namedHosts.includes(host)),
    ),
    ...allSetTo(BUNDLE_VARIABLES, write("bundle.pem", [...trusted, ...tls.rootCertificates])),
    ...(!isNode && allSetTo(EXTRA_VARIABLES, write("extra.pem", trusted))),
    // FastMCP asks PyPI for its newest version as it starts, which would be a request to an origin that is no backend.
    FASTMCP_CHECK_FOR_UPDATES: env.FASTMCP_CHECK_FOR_UPDATES ?? "off",
    [ROUTE_VARIABLE]: JSON.stringify(route),
    NODE_OPTIONS: `--require ${JSON.stringify(join(dist, "preload.cjs"))} ${env.NODE_OPTIONS ?? ""}`.trim(),
    PYTHONPATH: [folder, env.PYTHONPATH].filter(Boolean).join(delimiter),
  };
}
