import { createInterface } from "node:readline";

export const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
export const initialize = (capabilities = {}, protocolVersion = "2025-11-25") => ({
  method: "initialize",
  params: { protocolVersion, capabilities, clientInfo: { name: "a host", version: "1" } },
});

/** A client on two streams. `answer` gives its result for a question of the server. */
export function clientOn(input, output, answer) {
  const waiting = new Map();
  let lastId = 0;
  const send = (message) => input.write(line(message));
  createInterface({ input: output }).on("line", (text) => {
    const message = text.startsWith("{") ? JSON.parse(text) : {};
    if (message.method === undefined) waiting.get(message.id)?.(message);
    else if (message.id !== undefined) send({ id: message.id, result: answer(message) });
  });
  function request(message) {
    const id = `request-${++lastId}`;
    send({ id, ...message });
    return new Promise((resolve) => waiting.set(id, resolve));
  }
  return {
    send,
    request,
    async open(capabilities) {
      await request(initialize(capabilities));
      send({ method: "notifications/initialized" });
      await request({ method: "tools/list" });
    },
    /** Gives the text of the reply. */
    call: async (name, args = {}) =>
      (await request({ method: "tools/call", params: { name, arguments: args } })).result.content[0].text,
  };
}

/** Creates a thing, reads it, deletes it, and fails to read it. */
export async function lifeOfAThing({ open, call, request }) {
  await open();
  const created = await call("create", { name: "kettle", size: 3, price: 9.5 });
  const id = created.startsWith("{") ? JSON.parse(created).id : created.split(" ")[2];
  await call("get", { id });
  await request({ method: "resources/read", params: { uri: `shop://items/${id}` } });
  await call("remove", { id });
  await call("get", { id });
}
