import { initializeParams } from "../../connection/handshake.js";
import { describeFailure } from "../../connection/reply.js";
import type { ServerLink } from "../../connection/server-link.js";
import { StreamableHttp } from "../../connection/streamable-http.js";
import { listAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import { ERROR_CODES, META } from "../../protocol/messages.js";
import { has, NEWEST_HANDSHAKE, REVISIONS, STATELESS } from "../../protocol/revisions.js";
import type { FindingDetails } from "../../rules/rule.js";
import { needsStateless, ordinaryMethod, type Probe, type ProbeFacts, runsOnce } from "../probe.js";
import { isMissingReply, type MissingReply, missingReplyFinding, type ProbeClient } from "../probe-client.js";

const [PAST, FUTURE] = ["2023-01-01", "2099-01-01"];
const OLDER = REVISIONS.filter((revision) => !has(revision, "stateless"));

function initialize(probeClient: ProbeClient, link: ServerLink, revision: string) {
  // Over HTTP, each initialize is a new client.
  if (link.rpc.transport instanceof StreamableHttp) link.rpc.transport.session = undefined;
  return probeClient.send(link, "initialize", initializeParams(revision));
}

/** Most servers answer `initialize` more than once, so the link is reused. Only a refusal is confirmed on a fresh server. */
async function learnOlderRevisions(
  probeClient: ProbeClient,
  first: ServerLink,
  { spoken, refused }: ProbeFacts,
): Promise<void> {
  let link = first;
  for (const revision of OLDER.filter((each) => !spoken.has(each))) {
    let reply = await initialize(probeClient, link, revision);
    if (isMissingReply(reply) || reply.result?.protocolVersion !== revision) {
      await probeClient.close();
      link = await probeClient.link();
      reply = await initialize(probeClient, link, revision);
    }
    // If this probe is repeated, the later result wins.
    refused.delete(revision);
    if (isMissingReply(reply)) refused.set(revision, `the server ${reply.silence}`);
    else if (reply.result?.protocolVersion === revision) spoken.add(revision);
    else
      refused.set(revision, reply.result ? `it picks ${show(reply.result.protocolVersion)}` : describeFailure(reply));
  }
}

export const inventedRevision: Probe = {
  rule: "version-negotiation",
  sends: "several initialize requests, some for unknown revisions",
  reportsExit: true,
  findsRevisions: true,
  skip: runsOnce,
  async run(probeClient, { facts, inventory }) {
    const link = await probeClient.link();
    const future = await initialize(probeClient, link, FUTURE);
    const past = isMissingReply(future) ? future : await initialize(probeClient, link, PAST);
    await learnOlderRevisions(probeClient, link, facts);
    const subject = "initialize";
    if (isMissingReply(future)) {
      if (inventory?.handshake.supportedVersions) return [];
      return [{ ...missingReplyFinding(subject, "asked for an unknown revision", future), severity: "warning" }];
    }
    const fix =
      "Answer with the client's revision only if the server implements it, and otherwise with the newest that it does.";
    const echo = (revision: string) => ({
      subject,
      message: `the server agrees to the revision ${revision}, which does not exist`,
      fix,
    });
    if (future.result?.protocolVersion === FUTURE) return [echo(FUTURE)];
    // Only a warning: when real clients send an unknown revision, it is a newer one, so this alone breaks none of them.
    return !isMissingReply(past) && past.result?.protocolVersion === PAST
      ? [{ ...echo(PAST), severity: "warning" }]
      : [];
  },
};

export const discoverFallback: Probe = {
  rule: "discover-fallback",
  sends: "server/discover",
  reportsExit: true,
  findsRevisions: true,
  skip(context) {
    const { inventory } = context;
    if (inventory?.handshake.supportedVersions) return "it is for servers with revisions before 2026-07-28";
    return inventory?.transport === "sse" ? "it is for stdio and Streamable HTTP" : runsOnce(context);
  },
  async run(probeClient, { facts }) {
    const subject = "server/discover";
    const link = await probeClient.link();
    const reply = await probeClient.sendStateless(link, subject);
    if (isMissingReply(reply)) return [fallbackFailure(`asked ${subject} first`, reply)];
    const listed = listAt(reply.result, "supportedVersions").map(String);
    if (listed.includes(STATELESS)) {
      facts.listed = listed;
      facts.spoken.add(STATELESS);
      return [];
    }
    // Some servers send the error first, and crash a moment later.
    const next = await initialize(probeClient, link, NEWEST_HANDSHAKE);
    if (!isMissingReply(next)) return [];
    return [fallbackFailure(`after refusing ${subject}`, next)];
  },
};

/** A client that gets no answer falls back after a while, but not if the process is gone. */
function fallbackFailure(occasion: string, reply: MissingReply): FindingDetails {
  return { ...missingReplyFinding("server/discover", occasion, reply), severity: reply.died ? "error" : "warning" };
}

export const unsupportedRevision: Probe = {
  rule: "version-negotiation",
  name: `version-negotiation in ${STATELESS}`,
  sends: "a request in an unknown revision",
  reportsExit: true,
  runsLast: true,
  skip: needsStateless,
  async run(probeClient, { facts, inventory }) {
    const method = ordinaryMethod(inventory);
    const link = await probeClient.link();
    const reply = await probeClient.sendStateless(link, method, { [META.version]: FUTURE });
    const found: FindingDetails[] = (facts.listed ?? []).flatMap((revision) => {
      const evidence = facts.refused.get(revision);
      return evidence
        ? { subject: revision, message: `the server lists ${revision} in supportedVersions, but refuses it`, evidence }
        : [];
    });
    if (!isMissingReply(reply) && reply.error?.code === ERROR_CODES.unsupportedVersion) {
      const supported = listAt(reply.error, "data", "supported");
      const status = link.client ? (reply.http?.status ?? 200) : 400;
      if (!supported.includes(STATELESS)) {
        const message = `the error -32022 does not list ${STATELESS} in data.supported, so a newer client cannot fall back to it`;
        found.push({ subject: method, message, evidence: `error ${show(reply.error, 300)}` });
      }
      if (status !== 400)
        found.push({
          subject: method,
          severity: "warning",
          message: `the error -32022 comes with HTTP ${status}, not 400`,
        });
      return found;
    }
    const evidence = isMissingReply(reply)
      ? `the server ${reply.silence}`
      : reply.result
        ? "it was served"
        : describeFailure(reply);
    return [
      ...found,
      { subject: method, message: `a request in the revision ${FUTURE} does not get -32022`, evidence },
    ];
  },
};
