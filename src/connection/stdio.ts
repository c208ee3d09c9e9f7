import { clip } from "../core/text.js";
import type { ChildProcessGroup } from "../environment/child-process-group.js";
import type { Inbox, Transport } from "./transport.js";

export function stdioTransport(child: ChildProcessGroup, inbox: Inbox): Transport {
  child.stdout.listen((line, cut, invalid) => (cut ? inbox.overflow("messageSize") : inbox.receive(line, invalid)));
  return {
    name: "stdio",
    async send({ text }) {
      child.write(`${text}\n`);
      return "sent";
    },
  };
}

/** Describes the start of a message that the server has not ended, which may be why a request has no answer. */
export function describeUnfinished({ stdout: { unfinished } }: ChildProcessGroup): string | undefined {
  return unfinished ? `on stdout, with no newline after it: ${clip(unfinished, 300)}` : undefined;
}
