import { LIMITS } from "../core/limits.js";
import type { Child } from "../environment/child.js";
import type { Inbox, Transport } from "./transport.js";

export const TOO_LONG = `a message is longer than ${LIMITS.messageCharacters / 2 ** 20} MiB`;

export function stdioTransport(child: Child, inbox: Inbox): Transport {
  child.stdout.listen((line, cut) => (cut ? inbox.overflow(TOO_LONG) : inbox.receive(line)));
  return {
    name: "stdio",
    async send({ text }) {
      child.write(`${text}\n`);
      return "sent";
    },
  };
}
