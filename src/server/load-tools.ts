import type { Connection } from "../connection/connection.js";
import { describeFailure } from "../connection/reply.js";
import type { CallOptions } from "../connection/requester.js";
import { whyIncomplete, withoutRepeats } from "../connection/server-lists.js";
import { TestFailed } from "../core/errors.js";
import { type Owner, reportTo } from "../core/request-owner.js";
import { probedRule } from "../rules/probed.js";
import { findingOf } from "../rules/rule.js";
import type { TestEnvironment } from "./test-environment.js";

/** Lists the tools as a connection opens, so that a fault in the list belongs to the start-up and not to the first test. */
export async function loadTools(connection: Connection, call: CallOptions, server: string): Promise<void> {
  await connection.tools(call).catch((error: unknown) => {
    if (!(error instanceof TestFailed) || connection.link.rpc.broken) throw error;
  });
  const { last, endless } = connection.lastToolList ?? {};
  if (!last || (last.result && !endless)) return;
  const message = endless
    ? `tools/list ${endless}`
    : `the server declares tools, but tools/list gives ${describeFailure(last)}`;
  const rule = probedRule(endless ? "pagination" : "capability-unimplemented");
  reportTo(call.owner, findingOf(rule, { subject: "tools/list", message, server }));
}

/** Holds the tools of a connection that has just opened to the manifest, if the server comes from a bundle. */
export function judgeBundleTools(
  connection: Connection,
  { packaged }: TestEnvironment,
  owner: Owner,
  server: string,
): void {
  const listing = connection.lastToolList;
  if (!packaged || (connection.handshake.capabilities.tools && whyIncomplete("tools", listing))) return;
  const names = withoutRepeats(listing).map(({ name }) => `${name}`);
  for (const finding of packaged.judgeTools(names)) reportTo(owner, { ...finding, server });
}
