import { existsSync } from "node:fs";
import type { ServerResponse } from "node:http";
import type { Project } from "../config/project.js";
import type { RealApi } from "../config/settings.js";
import type { EnvVars } from "../config/variables.js";
import { NoVerdict } from "../core/errors.js";
import type { OwningTest } from "../core/request-owner.js";
import { messageOf } from "../core/text.js";
import type { BackendReply, ReceivedRequest } from "../environment/backend-http.js";
import type { Scope } from "../runner/scope.js";
import { learnFromBody, learnFromHeaders, learnFromUrl } from "./credentials-in-traffic.js";
import { forward } from "./forward.js";
import { harRequestOf, type RunValues, replyOf } from "./har-entry.js";
import { Recorder } from "./recorder.js";
import { harBeside, readRecordings } from "./recording-files.js";
import { Replay } from "./replay.js";
import { Upstream } from "./upstream.js";

/** Whose requests a workspace records and replays. */
export interface RecordedTests {
  /** The suite, or the file of tests in code. A command such as `fuzz` has none. */
  file?: string;
  /** All tests of that file, if they are known. The entries of any other are dropped. */
  names?: ReadonlySet<string>;
}

interface Context {
  scope: Scope;
  project: Project;
  tests: RecordedTests;
  values: RunValues;
  /** What the user gives the server, which may name a proxy or certificates. */
  userEnvironment(): EnvVars;
}

export interface ForwardedRequest {
  origin: string;
  received: ReceivedRequest;
  response: ServerResponse;
  test: OwningTest;
}

/** The backends of one workspace that are `passthrough` or `recorded`. */
export class RealApis {
  private readonly recorder: Recorder;
  /** The tests that have run with a recorded backend. */
  private readonly tests = new Set<OwningTest>();
  private replay?: Replay;
  private upstream?: Upstream;

  constructor(private readonly context: Context) {
    this.recorder = new Recorder(context.scope.run.log, context.project, context.values);
  }

  /** Call this as a test with a recorded backend begins. Throws `InvalidInput` for a broken recording. */
  beginRecorded(test: OwningTest): void {
    const { tests, project } = this.context;
    this.replay ??= new Replay(readRecordings(tests.file, project));
    if (project.liveBackends) this.tests.add(test);
  }

  /** Whether requests go to the API itself. */
  isLive({ mode }: RealApi): boolean {
    const { project, tests } = this.context;
    return mode === "passthrough" || (project.liveBackends && tests.file !== undefined);
  }

  /** The recorded reply to a request, or the lines that say why there is none. */
  recordedReply({ origin, received, test }: ForwardedRequest, { ignore }: RealApi): BackendReply | string[] {
    const { tests, values } = this.context;
    const name = tests.file === undefined ? undefined : test.fullName;
    const found = this.replay?.find(harRequestOf(origin, received, values), ignore, name) ?? [];
    return Array.isArray(found) ? found : replyOf(found, values);
  }

  /** Sends a request to the API itself, and its reply to the server. `onReply` gets the status, or 0 if none came. */
  async forward(forwarded: ForwardedRequest, { mode }: RealApi, onReply: (status: number) => void): Promise<void> {
    const { origin, received, test } = forwarded;
    const { redactor, limits, root } = this.context.project;
    learnFromHeaders(received.request.headers, redactor);
    learnFromUrl(received.target, redactor);
    learnFromBody(received.request.text, redactor);
    let replied = false;
    try {
      this.upstream ??= new Upstream(this.context.userEnvironment(), root);
      await forward(this.upstream, forwarded, mode === "recorded" ? limits.backendBodySize : -1, (exchange) => {
        learnFromHeaders(exchange.headers, redactor);
        if (mode === "recorded") this.recorder.add(test.fullName, exchange);
        replied = true;
        onReply(exchange.status);
      });
    } catch (error) {
      const { code = "" } = error as NodeJS.ErrnoException;
      throw new NoVerdict(`the real API at ${origin} gave no complete reply: ${messageOf(error) || code}`, {
        fix: /CERT|SELF_SIGNED|VERIFY/.test(code)
          ? "To trust a private certificate authority, put the path of its certificate in SSL_CERT_FILE or NODE_EXTRA_CA_CERTS."
          : "Check the network, and HTTPS_PROXY if you need a proxy.",
      });
    } finally {
      if (!replied) onReply(0);
    }
  }

  /** Saves what was recorded, unless one of the workspace's tests failed. A skipped test keeps its older entries. */
  save(): void {
    const { scope, project, tests } = this.context;
    if (this.tests.size === 0 || tests.file === undefined) return;
    const har = harBeside(tests.file, project);
    const all = [...this.tests, scope.host].filter(({ outcome }) => outcome !== "skipped");
    if (all.length === 0) return;
    const saved = all.every(({ outcome }) => outcome === "passed") && !scope.run.signal.aborted;
    const exists = (name: string) => name === scope.host.fullName || (tests.names?.has(name) ?? true);
    if (saved && (this.recorder.size > 0 || existsSync(har.file)))
      this.recorder.save(har, new Set(all.map(({ fullName }) => fullName)), exists);
    scope.record({ type: "backends-recorded", file: har.shown, requests: this.recorder.size, saved });
  }
}
