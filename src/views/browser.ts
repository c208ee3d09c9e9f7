import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import type { Browser, BrowserType, LaunchOptions } from "@playwright/test";
import type { Project } from "../config/project.js";
import { NoVerdict } from "../core/errors.js";
import { messageOf } from "../core/text.js";
import { findProgram } from "../environment/find-program.js";

export const LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"];

/**
 * A view's requests go to a proxy of ours. These flags close the ways around it, for the browser's own traffic too: no name or
 * address outside loopback resolves, the user's proxy is not used, and neither QUIC nor WebRTC sends UDP.
 */
const ONLY_LOOPBACK = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE ::1",
  "--no-proxy-server",
  "--disable-quic",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

const INSTALL = "npm install --save-dev @playwright/test && npx playwright install chromium";

export type BrowserChoice = Pick<
  LaunchOptions,
  "executablePath" | "channel" | "headless" | "slowMo" | "chromiumSandbox"
>;

/** Starts a Chromium that reaches nothing but loopback. It exits when its pipe from us closes, however we end. */
export async function launchBrowser(
  { env, cwd, root }: Project,
  { chromium, ...choice }: BrowserChoice & { chromium?: BrowserType } = {},
): Promise<Browser> {
  const named = env.WIRETRIAL_BROWSER;
  if (named === "none") throw new NoVerdict("WIRETRIAL_BROWSER is none", { fix: "Unset WIRETRIAL_BROWSER." });
  const launcher = chromium ?? loadChromium(root);
  const executablePath = named ? (findProgram(named, env) ?? resolve(cwd, named)) : choice.executablePath;
  const candidates = executablePath || choice.channel ? [{ executablePath }] : usualBrowsers(env);
  const failures: string[] = [];
  for (const candidate of candidates) {
    try {
      const signals = { handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false };
      return await launcher.launch({ ...choice, ...candidate, ...signals, args: ONLY_LOOPBACK });
    } catch (error) {
      failures.push(messageOf(error).replace(/^browserType\.launch: |\n.*/gs, ""));
    }
  }
  if (choice.chromiumSandbox)
    throw new NoVerdict("no Chromium could be started with its sandbox, which a remote server's views need", {
      evidence: failures.join("\n"),
      fix: "Install Chromium, and do not run as root. If you trust the server, render its views with `view: true` in a suite.",
    });
  throw new NoVerdict("no Chromium could be started", {
    evidence: failures.join("\n"),
    fix: "Run `npx playwright install chromium`, or set WIRETRIAL_BROWSER to the path of a Chromium, Chrome or Edge.",
  });
}

/** Playwright's own build, and then those that the system has. */
function usualBrowsers(env: NodeJS.ProcessEnv): BrowserChoice[] {
  const onPath = ["chromium", "chromium-browser"].flatMap((name) => findProgram(name, env) ?? []);
  return [{}, ...onPath.map((executablePath) => ({ executablePath })), { channel: "chrome" }, { channel: "msedge" }];
}

function loadChromium(root: string): BrowserType {
  for (const from of [join(root, "package.json"), import.meta.url]) {
    const require = createRequire(from);
    for (const name of ["playwright-core", "@playwright/test"]) {
      try {
        return require(name).chromium;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
      }
    }
  }
  throw new NoVerdict("Playwright is not installed", { fix: `Run \`${INSTALL}\`.` });
}
