import type { Page, Request } from "@playwright/test";
import { clip } from "../core/text.js";
import type { Fault } from "../rules/rule.js";
import { LOOPBACK_HOSTS } from "./browser.js";
import { forbiddenLoad, missingFile } from "./load-faults.js";

/** A view cannot be expected to run without these kinds of request, as it can without an image or a font. */
const ESSENTIAL = ["script", "fetch", "xhr", "eventsource", "websocket", "document"];
/** Libraries compile an empty function to learn whether they may, or one that finds the global object. */
const EVAL_PROBE = /\{\s*(\}|return this\b)/;
/** A view may throw in every frame of an animation. */
const MAX_KEPT = 20;

/** Keeps what the browser tells of a view: its exceptions, and the requests that failed. */
export class PageWatcher {
  /** By their first lines. */
  readonly exceptions = new Map<string, string>();
  /** By their messages. */
  readonly loadFaults = new Map<string, Fault>();
  /** The origins that the view may reach and could not, each with whether it needed them to run. */
  readonly unreached = new Map<string, boolean>();
  readonly consoleErrors = new Set<string>();
  loaded = false;
  private readonly inFlight = new Set<Request>();

  /** `origin` is the view's own, and `backends` are the origins that have one. */
  constructor(
    page: Page,
    private readonly origin: string,
    private readonly backends: ReadonlySet<string>,
    onActivity: () => void,
  ) {
    const ended = (request: Request) => {
      this.inFlight.delete(request);
      onActivity();
    };
    page.on("request", (request) => this.inFlight.add(request));
    page.on("requestfinished", ended).on("requestfailed", ended);
    page.on("requestfailed", (request) => this.addFailure(request));
    page.on("response", (response) => response.status() === 404 && this.addNotFound(response.request()));
    page.on("websocket", (socket) => socket.on("socketerror", () => this.addUnreached(socket.url(), "websocket")));
    page.on("pageerror", ({ name, message, stack }) =>
      this.addException([name, message].filter(Boolean).join(": "), stack),
    );
    page.on("console", (line) => {
      if (line.type() === "error" && this.consoleErrors.size < MAX_KEPT) this.consoleErrors.add(clip(line.text(), 300));
    });
    page.on("load", () => {
      this.loaded = true;
      onActivity();
    });
  }

  get busy(): boolean {
    return this.inFlight.size > 0;
  }

  addException(text: string, stack = ""): void {
    const frames = stack.split("\n").filter((line) => /^\s+at /.test(line));
    const place = frames.slice(0, 3).map((line) => line.trim().replaceAll(`${this.origin}/`, "view"));
    if (this.exceptions.size < MAX_KEPT) this.exceptions.set(clip(text.replace(/\n.*/s, ""), 300), place.join("\n"));
  }

  addViolation(directive: string, address: string, sample: string): void {
    if (address === "eval" && EVAL_PROBE.test(sample)) return;
    const url = URL.parse(address);
    if (url?.origin === this.origin) this.addLoadFault(missingFile(url.pathname, false));
    else this.addLoadFault(forbiddenLoad(directive.replace(/-(elem|attr)$/, ""), address));
  }

  private addLoadFault(fault: Fault): void {
    if (this.loadFaults.size < MAX_KEPT) this.loadFaults.set(fault.message, fault);
  }

  private addNotFound(request: Request): void {
    const { origin, pathname } = new URL(request.url());
    const isCode = ["script", "stylesheet"].includes(request.resourceType());
    if (origin === this.origin) this.addLoadFault(missingFile(pathname, isCode));
  }

  /** Other failures, such as a refusal by the CSP or a request that the view gave up, are not the network's. */
  private addFailure(request: Request): void {
    const error = request.failure()?.errorText ?? "";
    // Chromium says no more than this of a refusal by CORS, which on loopback comes from the real server.
    if (error === "net::ERR_FAILED" && LOOPBACK_HOSTS.includes(new URL(request.url()).hostname)) return;
    if (/^net::ERR_(?!ABORTED|BLOCKED_BY)/.test(error)) this.addUnreached(request.url(), request.resourceType());
  }

  private addUnreached(address: string, type: string): void {
    const url = new URL(address);
    if (!/^(http|ws)s?:$/.test(url.protocol) || url.origin === this.origin || this.backends.has(url.origin)) return;
    if (this.unreached.size < MAX_KEPT)
      this.unreached.set(url.origin, this.unreached.get(url.origin) || ESSENTIAL.includes(type));
  }
}
