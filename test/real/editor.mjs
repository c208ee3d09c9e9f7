import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { cache } from "./parts.mjs";

/** Both would fetch schemas from the network. */
const SETTINGS = {
  validate: true,
  completion: true,
  schemaStore: { enable: false },
  kubernetesCRDStore: { enable: false },
};

/** The language server behind most editors' YAML support, with a folder open. */
export async function openEditor(root) {
  const require = createRequire(join(cache, "yaml-language-server/node_modules/yaml-language-server/package.json"));
  const child = spawn(process.execPath, [require.resolve("./bin/yaml-language-server"), "--stdio"]);
  const connection = require("vscode-jsonrpc/node").createMessageConnection(child.stdout, child.stdin);
  const awaited = new Map();
  connection.onRequest("workspace/configuration", ({ items }) =>
    items.map(({ section }) => (section === "yaml" ? SETTINGS : {})),
  );
  connection.onRequest(() => null);
  connection.onNotification("textDocument/publishDiagnostics", ({ uri, diagnostics }) =>
    awaited.get(uri)?.(diagnostics),
  );
  connection.listen();
  const capabilities = { workspace: { configuration: true } };
  await connection.sendRequest("initialize", {
    processId: process.pid,
    rootUri: pathToFileURL(root).href,
    capabilities,
  });
  await connection.sendNotification("initialized", {});

  async function open(text) {
    const uri = pathToFileURL(join(root, `${awaited.size}.yaml`)).href;
    const diagnostics = new Promise((resolve) => awaited.set(uri, resolve));
    await connection.sendNotification("textDocument/didOpen", {
      textDocument: { uri, languageId: "yaml", version: 1, text },
    });
    return { uri, diagnostics: await diagnostics };
  }

  return {
    problemsIn: async (text) => (await open(text)).diagnostics.map(({ message }) => message),
    /** The keys that it offers at the end of a text, with their descriptions. */
    async completionsAfter(text) {
      const { uri } = await open(text);
      const lines = text.split("\n");
      const position = { line: lines.length - 1, character: lines.at(-1).length };
      const { items } = await connection.sendRequest("textDocument/completion", { textDocument: { uri }, position });
      return Object.fromEntries(
        items.map(({ label, documentation }) => [label, documentation?.value ?? documentation]),
      );
    },
    async close() {
      connection.dispose();
      child.kill();
      await once(child, "close");
    },
  };
}
