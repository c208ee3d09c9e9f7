// Views for the browser tests. All but `byHand` stand on the official SDK.
import { buildSync } from "esbuild";
import { repository } from "../harness.mjs";

const [{ text: sdk }] = buildSync({
  stdin: { contents: 'export { App } from "@modelcontextprotocol/ext-apps";', resolveDir: repository },
  bundle: true,
  minify: true,
  globalName: "sdk",
  write: false,
}).outputFiles;

/** A page whose `code` has `app` and `show`, and runs before the app connects. `after` runs once it has. */
export const onSdk = (code = "", { body = "", after = "" } = {}) => `<!doctype html><output></output>${body}
<script>${sdk}</script>
<script type="module">
  const app = new sdk.App({ name: "view", version: "1.0.0" });
  const show = (text) => (document.querySelector("output").textContent = text);
  ${code};
  await app.connect();
  ${after};
</script>`;

/** A page that sends these messages itself. */
export const byHand = (...messages) =>
  `<p>By hand</p><script>for (const each of ${JSON.stringify(messages)}) parent.postMessage({ jsonrpc: "2.0", ...each }, "*")</script>`;

export const counter = onSdk(
  `let count;
  app.ontoolresult = ({ structuredContent }) => show("Count: " + (count = structuredContent.count));
  const on = (id, act) => (document.getElementById(id).onclick = act);
  on("add", async () => app.ontoolresult(await app.callServerTool({ name: "increment", arguments: { count } })));
  on("share", () => app.sendMessage({ role: "user", content: [{ type: "text", text: "The count is " + count }] }));
  on("break", () => null.count);
  on("print", async () => show((await app.callServerTool({ name: "noisy" })) && "printed"))`,
  {
    body: `<p><button id="add">Add one</button> <button id="share">Share</button>
      <button id="break">Break</button> <button id="print">Print</button></p><p hidden>Not for the user</p>`,
  },
);
