import { buildAllowAttribute } from "@modelcontextprotocol/ext-apps/app-bridge";
import type { Browser, FrameLocator, Page } from "@playwright/test";
import { Deadline } from "../core/deadline.js";
import { type JsonObject, objectAt } from "../core/json.js";
import { type Listener, serveOnLoopback } from "../environment/loopback.js";
import type { Session } from "../server/session.js";
import { headerOf, policyOf } from "./content-policy.js";
import type { HostRequest } from "./host-request.js";
import { isError, judgeView, type ViewVerdict } from "./judge-view.js";
import { hostPage, type PageReport, READ_VIEW, VIEW_SIZE, type ViewContent, WATCH_VIEW } from "./page-scripts.js";
import { PageWatcher } from "./page-watcher.js";
import { type ToolCall, ViewBridge } from "./view-bridge.js";
import { startViewProxy } from "./view-proxy.js";
import { type ViewRequestOptions, ViewRequests } from "./view-requests.js";
import type { ViewResource } from "./view-resource.js";

/** A view has settled when it has sent no message and no request for this long. */
const QUIET_MS = 400;
const POLL_MS = 50;

export interface ViewOptions extends Omit<ViewRequestOptions, "callsTools"> {
  browser: Browser;
  session: Session;
  /** Without a call, the view gets no result, and cannot call tools. */
  call?: ToolCall;
}

/** One view in a sandboxed frame, on an origin of its own and under the CSP that it declares. */
export class RenderedView {
  private readonly requests: ViewRequests;
  private readonly bridge: ViewBridge;
  private readonly cleanups: (() => Promise<void>)[] = [];
  private page!: Page;
  private watcher!: PageWatcher;
  private content?: ViewContent;
  private lastActivity = performance.now();
  /** It was sent a secret, which it may draw where no text shows it. */
  private knowsSecret = false;
  /** How many of our messages the view has yet to get. */
  private posting = 0;
  private wasUsed = false;

  static async open(resource: ViewResource, options: ViewOptions): Promise<RenderedView> {
    const view = new RenderedView(resource, options);
    try {
      await view.load();
      return view;
    } catch (error) {
      await view.close();
      throw error;
    }
  }

  private constructor(
    private readonly resource: ViewResource,
    private readonly options: ViewOptions,
  ) {
    const { call } = options;
    this.requests = new ViewRequests({ ...options, callsTools: call !== undefined });
    this.bridge = new ViewBridge({
      call,
      forward: (method, params) => this.requests.forward(method, params),
      post: (message) => this.post(message),
      resize: (height) =>
        void this.inHost("resizeView", Math.min(Math.max(height, VIEW_SIZE.minHeight), VIEW_SIZE.maxHeight)),
    });
  }

  get frame(): FrameLocator {
    return this.page.frameLocator("iframe");
  }

  get hostRequests(): readonly HostRequest[] {
    return this.bridge.requests;
  }

  /**
   * Waits until the view has started and settled, and returns its text. It then gets `patienceMs` more to show something, and for
   * `isReady` to hold, unless it has a fault.
   */
  async settle(deadline: Deadline, patienceMs: number, isReady = (_text: string) => true): Promise<string> {
    const { watcher, bridge } = this;
    const { probeMs } = this.options.session.environment.project.limits;
    const hasFault = () =>
      watcher.exceptions.size > 0 || bridge.refusal !== undefined || [...watcher.loadFaults.values()].some(isError);
    const hasStarted = () => bridge.handshake === "complete";
    const isBusy = () => watcher.busy || this.requests.busy || this.posting > 0;
    const isIdle = (ms: number) => !isBusy() && performance.now() - this.lastActivity >= ms;
    while (!deadline.passed && !hasStarted() && !hasFault() && !(watcher.loaded && isIdle(probeMs)))
      await deadline.pause(POLL_MS);
    // A view that polls its server never becomes idle.
    const settling = new Deadline(probeMs);
    while (!deadline.passed && !settling.passed && !isIdle(QUIET_MS)) await deadline.pause(POLL_MS);
    for (const patience = new Deadline(patienceMs); ; await deadline.pause(POLL_MS)) {
      const content = await this.read();
      if (!content) return "";
      const isDone = !(content.blank && this.mustShow) && isReady(content.text);
      if (isDone || !hasStarted() || hasFault() || patience.passed || deadline.passed) return content.text;
    }
  }

  /** For a view that a test has used: waits for what its last action set off, and judges it again. It may now be blank. */
  async finish(): Promise<ViewVerdict> {
    const { timeoutMs, owner } = this.options;
    this.wasUsed = true;
    this.markActivity();
    await this.settle(new Deadline(timeoutMs, owner.signal), 0);
    return this.judge();
  }

  /** Logs what the view shows now, with a screenshot, and judges all that it has done. */
  async judge(): Promise<ViewVerdict> {
    const { session, owner } = this.options;
    const { uri } = this.resource;
    const content = this.content && (await this.read());
    if (content) {
      const { text } = content;
      const withheld = this.knowsSecret || this.holdsSecret(text) || undefined;
      const image = withheld ? undefined : await this.inTime(this.page.locator("iframe").screenshot({ timeout: 0 }));
      session.scope.record({ type: "view", uri, text, screenshot: image?.toString("base64"), withheld }, owner);
    }
    const { exceptions, loadFaults, unreached, consoleErrors } = this.watcher;
    const { handshake, refusal } = this.bridge;
    const seen = { exceptions, loadFaults, unreached, consoleErrors, handshake, refusal, content };
    return judgeView(uri, { ...seen, hiddenTools: this.requests.hiddenTools, mustShow: this.mustShow });
  }

  async close(): Promise<void> {
    await this.bridge.close();
    await this.requests.close();
    for (const cleanup of this.cleanups.splice(0).reverse()) await cleanup();
  }

  private get mustShow(): boolean {
    const { call } = this.options;
    return call !== undefined && call.result.isError !== true && !this.wasUsed;
  }

  private async load(): Promise<void> {
    const { browser, session } = this.options;
    const { html, ui } = this.resource;
    const view = this.owned(await serveDocument(html, headerOf(policyOf(ui.csp))));
    const allow = buildAllowAttribute(objectAt(ui, "permissions"));
    const host = this.owned(await serveDocument(hostPage(view.url, allow), `frame-src ${view.url}`));
    const proxy = this.owned(await startViewProxy(session));
    const context = this.owned(
      await browser.newContext({
        proxy: proxy.settings,
        // The proxy answers for each origin with a certificate of its own.
        ignoreHTTPSErrors: true,
        bypassCSP: false,
        acceptDownloads: false,
        viewport: { width: VIEW_SIZE.width, height: VIEW_SIZE.height },
        locale: "en-US",
        timezoneId: "UTC",
      }),
    );
    await context.addInitScript(WATCH_VIEW);
    await context.exposeFunction("wiretrialReport", (report: PageReport) => this.receive(report));
    this.page = await context.newPage();
    this.watcher = new PageWatcher(this.page, view.url, session.environment.origins, () => this.markActivity());
    await this.bridge.connect();
    await this.page.goto(host.url, { waitUntil: "commit" });
  }

  private owned<T extends { close(): Promise<void> }>(part: T): T {
    this.cleanups.push(() => part.close());
    return part;
  }

  private receive(report: PageReport): void {
    if (report.type === "violation") this.watcher.addViolation(report.directive, report.address, report.sample);
    else if (report.type === "swallowed") this.watcher.addException(report.text);
    else {
      this.markActivity();
      this.bridge.receive(report.data);
    }
  }

  private async post(message: JsonObject): Promise<void> {
    const json = JSON.stringify(message);
    this.knowsSecret ||= this.holdsSecret(json);
    this.posting++;
    await this.inHost("toView", json);
    this.posting--;
    this.markActivity();
  }

  private markActivity(): void {
    this.lastActivity = performance.now();
  }

  private holdsSecret(text: string): boolean {
    return this.options.session.environment.project.redactor.text(text) !== text;
  }

  /** Calls a function of the host's page. If that page is gone, `read` finds out. */
  private async inHost(name: string, argument: string | number): Promise<void> {
    await this.page.evaluate(`${name}(${JSON.stringify(argument)})`).catch(() => {});
  }

  private async read(): Promise<ViewContent | undefined> {
    const [frame] = this.page.mainFrame().childFrames();
    this.content = frame && (await this.inTime(frame.evaluate<ViewContent>(READ_VIEW)));
    return this.content;
  }

  /** Gives `undefined` if the page hangs or has crashed. */
  private inTime<T>(work: Promise<T>): Promise<T | undefined> {
    const { timeoutMs, owner } = this.options;
    return new Deadline(timeoutMs, owner.signal).race(work.catch(() => undefined));
  }
}

/** Serves one page, at the root of a new origin. */
function serveDocument(html: string, policy: string): Promise<Listener> {
  return serveOnLoopback(async ({ url }, response) => {
    if (url !== "/") return response.writeHead(404).end();
    return response
      .writeHead(200, { "content-type": "text/html; charset=utf-8", "content-security-policy": policy })
      .end(html);
  });
}
