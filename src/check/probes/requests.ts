import { describeFailure } from "../../connection/reply.js";
import { NoVerdict } from "../../core/errors.js";
import { textAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import { ERROR_CODES } from "../../protocol/messages.js";
import { specPage } from "../../protocol/revisions.js";
import { INVENTED } from "../inventory.js";
import { needsOpen, type Probe } from "../probe.js";
import { isMissingReply, missingReplyFinding } from "../probe-client.js";

export const unknownMethod: Probe = {
  rule: "unknown-method",
  sends: "an unknown method",
  reportsExit: true,
  skip: needsOpen,
  async run(probeClient) {
    const subject = `${INVENTED}/method`;
    const connection = await probeClient.connect();
    const reply = await probeClient.request(connection, subject);
    if (isMissingReply(reply)) return [missingReplyFinding(subject, "sent an unknown method", reply)];
    if (reply.result)
      return [{ subject, message: "an unknown method gets a result", evidence: `result ${show(reply.result)}` }];
    if (reply.error?.code === ERROR_CODES.methodNotFound) {
      const status = reply.http?.status ?? 200;
      if (!connection.stateless || !connection.link.client || status === 404) return [];
      return [
        {
          subject,
          severity: "warning",
          message: `an unknown method gets HTTP ${status}, not 404`,
          fix: "Send the error -32601 with the status 404.",
          source: specPage("2026-07-28", "basic/transports/streamable-http#protocol-version-header"),
        },
      ];
    }
    return [
      {
        subject,
        severity: "warning",
        message: "an unknown method gets an error other than -32601",
        evidence: describeFailure(reply),
      },
    ];
  },
};

export const unknownTool: Probe = {
  rule: "unknown-tool",
  sends: "a call of an unknown tool",
  reportsExit: true,
  skip: (context) =>
    needsOpen(context) ?? (context.inventory?.contract.tools.length ? undefined : "the server has no tools"),
  async run(probeClient, { facts, inventory }) {
    const subject = "tools/call";
    const reply = await probeClient.request(await probeClient.connect(), subject, { name: INVENTED, arguments: {} });
    if (isMissingReply(reply)) {
      // A server may set up its backend before it looks at the name, and so be slow for a good reason.
      const severity = reply.died ? "error" : "warning";
      return [{ ...missingReplyFinding(subject, "called with an unknown tool", reply), severity }];
    }
    const said = textAt(reply.error, "message") ?? "";
    // Some servers use -32601 for the tool, and say so.
    const noMethod =
      reply.error?.code === ERROR_CODES.methodNotFound && !said.includes(INVENTED) && !/\btool\b/i.test(said);
    if (noMethod) {
      probeClient.noVerdict = new NoVerdict("cannot tell whether any tool can be called: tools/call gets -32601", {
        fix: "Add a handler for tools/call. If there is one, make it answer an unknown tool with -32602, or name the tool in its error.",
      });
    }
    // Neither of these replies shows that any tool can be called. Only calling a real tool would tell.
    const doubt = noMethod
      ? "the server says that it has no tools/call, so it may be that no tool can be called"
      : !reply.error && (reply.http?.status ?? 0) >= 500
        ? "called with an unknown tool, the server fails without a JSON-RPC error"
        : undefined;
    const fix = "Check that a real tool can be called, and answer an unknown one with the error -32602.";
    if (doubt) return [{ subject, severity: "warning", message: doubt, evidence: describeFailure(reply), fix }];
    // An HTTP refusal may come from a gateway, and never have reached the server.
    if (reply.result || (reply.error && ![401, 403].includes(reply.http?.status ?? 0))) facts.callable.add(inventory);
    if (!reply.result || reply.result.isError === true || reply.result.resultType === "input_required") return [];
    return [
      {
        subject,
        message: "a tool that does not exist answers with success",
        evidence: `result ${show(reply.result, 300)}`,
      },
    ];
  },
};
