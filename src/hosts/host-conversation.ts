import { NetworkFailure } from "../connection/http-client.js";
import { AuthRefused } from "../connection/http-refusals.js";
import { Deadline } from "../core/deadline.js";
import { TestFailed, TestSkipped } from "../core/errors.js";
import { at, type JsonObject, objectAt, textAt } from "../core/json.js";
import { type Owner, reportTo } from "../core/request-owner.js";
import { show } from "../core/text.js";
import { type Observation, observeContent } from "../expectations/observation.js";
import { isVisibleTo } from "../protocol/contract.js";
import { hostDropped } from "../rules/real-hosts.js";
import { findingOf } from "../rules/rule.js";
import type { Session } from "../server/session.js";
import type { Attempt } from "../steps/step.js";
import type { SeenTool } from "./apis/model-api.js";
import { compareInstructions, compareTool, droppedTool } from "./compare-definitions.js";
import { compareResult } from "./compare-result.js";
import type { InstalledHost } from "./host-process.js";
import { matchTools } from "./match-tools.js";
import { HostExited, RunningHost } from "./running-host.js";

/** A step's timeout is meant for the server. The host needs time of its own. */
const HOST_MS = 30_000;

/** One run of a host on a session's server: first what it tells the model of the tools, and then any calls. */
export class HostConversation {
  private host?: RunningHost;
  /** The names under which the model knows the server's tools. */
  private readonly names = new Map<string | undefined, string>();

  constructor(
    private readonly installed: InstalledHost,
    readonly session: Session,
  ) {}

  /** Starts the host, and reports how the model's tools differ from the server's. */
  async judgeDefinitions(owner: Owner): Promise<void> {
    const host = await RunningHost.start(this.installed, this.session, owner);
    const { adapter, traffic, model } = host;
    const dropped = (subject: string, message: string, evidence?: string) =>
      reportTo(owner, findingOf(hostDropped, { subject, message, evidence, fix: FIX }));
    const seen = await host.tools(owner.signal).catch((error: unknown): SeenTool[] => {
      // A host that gives up on the server may exit. One that exits before it has tried the server is broken itself.
      if (error instanceof HostExited && traffic.wasTried && !traffic.tools) return [];
      throw error;
    });
    if (!traffic.isConnected) {
      // A server that is down, or wants credentials, says nothing about the host.
      if (host.connectError instanceof AuthRefused || host.connectError instanceof NetworkFailure)
        throw host.connectError;
      const evidence = [host.connectError?.message, host.endOfOutput].filter(Boolean).join("\n");
      return dropped("connection", `${adapter.id} cannot connect to the server`, evidence);
    }
    if (!traffic.tools && traffic.declaresTools)
      return dropped("tools/list", `${adapter.id} connects, but gets no list of tools`, host.endOfOutput || undefined);
    if (traffic.hasUnreadPage) dropped("tools/list", `${adapter.id} does not read the last page of the tools`);

    const tools = (traffic.tools ?? []).filter((tool) => isVisibleTo("model", tool));
    const matches = matchTools(tools, seen, adapter.prefix);
    for (const [tool, { name }] of matches) this.names.set(textAt(tool, "name"), name);
    const findings = tools.flatMap((tool) => {
      const match = matches.get(tool);
      return match ? compareTool(tool, match, adapter) : droppedTool(tool, [...matches.keys()], adapter);
    });
    // A server with no tools may have nothing that its instructions are about.
    if (matches.size > 0) findings.push(...compareInstructions(traffic.instructions, model.request, seen, adapter));
    for (const finding of findings) reportTo(owner, finding);
    this.host = host;
  }

  /** Has the model make the call of a `tool` step, and returns the server's reply. */
  async call(fields: JsonObject, { call: { owner }, deadline, expect }: Attempt): Promise<Observation> {
    const { host } = this;
    const { id } = this.installed.adapter;
    const tool = `${fields.tool}`;
    const name = this.names.get(tool);
    if (!host) throw new TestSkipped(`${id} did not get the server's tools`);
    if (name === undefined) throw new TestSkipped(`${id} does not offer the model a tool "${tool}"`);
    const { calls } = host.traffic;
    calls.length = 0;
    const seen = await host.call(
      name,
      objectAt(fields, "arguments"),
      owner,
      new Deadline(deadline.limitMs + HOST_MS, owner.signal),
    );
    const { reply } = calls.findLast((each) => each.name === tool) ?? {};
    if (reply) {
      for (const finding of compareResult(id, tool, reply, seen)) reportTo(owner, finding);
      return observeContent(reply);
    }
    // Hosts check arguments themselves, so a call that is meant to be refused may never reach the server.
    if (at(expect, "error")) throw new TestSkipped(`${id} refuses the call itself: ${show(seen.text, 120)}`);
    const message = `${id} does not send this call to the server, or does not wait for its reply`;
    throw new TestFailed(message, [
      {
        ...owner.step?.(),
        ...findingOf(hostDropped, {
          subject: tool,
          message,
          evidence: `it tells the model: ${show(seen.text, 400)}`,
          fix: FIX,
        }),
      },
    ]);
  }
}

const FIX = "Read what the host says, and the timeline in `wiretrial report --open`.";
