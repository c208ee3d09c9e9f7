import { Deadline } from "../core/deadline.js";
import { describeExit } from "../core/describe-exit.js";
import { formatDuration } from "../core/duration.js";
import { NoVerdict } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Owner } from "../core/request-owner.js";
import { lastLines } from "../core/text.js";
import { ChildProcessGroup } from "../environment/child-process-group.js";
import type { LineBuffer } from "../environment/line-buffer.js";
import { removeFolder } from "../environment/workspace.js";
import { RecordingProxy } from "../record/proxy/proxy.js";
import type { Session } from "../server/session.js";
import type { HostAdapter } from "./adapters/adapter.js";
import type { SeenResult, SeenTool } from "./apis/model-api.js";
import { type InstalledHost, launchOf, makeScratchHome } from "./host-process.js";
import { ScriptedModel } from "./scripted-model.js";
import { openGateway } from "./server-gateway.js";
import { ServerTraffic } from "./server-traffic.js";

/** Hosts are large programs, and wait up to a minute for a server. */
const START_MS = 120_000;
const EXIT_MS = 5000;

/** The host exited before it had asked the model for anything more. */
export class HostExited extends NoVerdict {}

/** A real host between a session's server and a scripted model. The session's scope ends it. */
export class RunningHost {
  private constructor(
    readonly adapter: HostAdapter,
    readonly traffic: ServerTraffic,
    private readonly proxy: RecordingProxy,
    readonly model: ScriptedModel,
    private readonly child: ChildProcessGroup,
    private readonly output: LineBuffer,
    /** The proxy's owner of the host's requests. It is changed to that of each step. */
    private readonly owner: Owner,
  ) {}

  static async start(host: InstalledHost, session: Session, starter: Owner): Promise<RunningHost> {
    const { scope, environment } = session;
    const { project, workspace } = environment;
    const owner = { ...starter };
    const home = makeScratchHome();
    scope.defer(() => removeFolder(home));
    const traffic = new ServerTraffic();
    const proxy = new RecordingProxy(session, owner, () => traffic.connection());
    const gateway = await openGateway(proxy, session, home);
    scope.defer(() => gateway.close());
    const model = await ScriptedModel.start(host.adapter.api);
    scope.defer(() => model.listener.close());

    const launch = launchOf(host, { home, modelUrl: model.listener.url, server: gateway.address }, project.env);
    const child = await ChildProcessGroup.start(launch, project.limits);
    scope.defer(async () => {
      model.finish();
      if (!scope.run.signal.aborted) await new Deadline(EXIT_MS).race(child.exited);
      await child.stop("SIGTERM");
    });
    child.endInput();
    const output = workspace.outputOf(host.adapter.id);
    for (const stream of [child.stdout, child.stderr]) stream.listen((line) => output.add(line));
    return new RunningHost(host.adapter, traffic, proxy, model, child, output, owner);
  }

  get endOfOutput(): string {
    return lastLines(this.output.since());
  }

  /** What the server did with the host's first request. */
  get connectError(): Error | undefined {
    return this.proxy.connectError;
  }

  /** The server's tools as the model gets them. */
  async tools(signal: AbortSignal): Promise<SeenTool[]> {
    const { adapter, model } = this;
    const reading = model.turn().then(() => adapter.revealTools?.(model) ?? model.tools);
    const tools = await this.whileRunning(reading, new Deadline(START_MS, signal));
    return tools.filter(({ name }) => name.startsWith(adapter.prefix));
  }

  /** `name` is the one that the model knows. */
  call(name: string, args: JsonObject, owner: Owner, deadline: Deadline): Promise<SeenResult> {
    const { adapter, model } = this;
    Object.assign(this.owner, owner);
    return this.whileRunning(adapter.callTool?.(model, name, args) ?? model.call(name, args), deadline);
  }

  private async whileRunning<T>(work: Promise<T>, deadline: Deadline): Promise<T> {
    const { id } = this.adapter;
    const ended = await deadline.race(Promise.race([work.then((value) => ({ value })), this.child.exited]));
    if (ended && "value" in ended) return ended.value;
    const evidence = this.endOfOutput || `${id} printed nothing`;
    if (ended) throw new HostExited(`${id} ${describeExit(ended)}`, { evidence });
    // A late turn would be taken for the answer to the next call.
    await this.child.stop("SIGTERM");
    throw new NoVerdict(`${id} sent the model nothing within ${formatDuration(deadline.limitMs)}`, { evidence });
  }
}
