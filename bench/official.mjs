// The same calls as the floor's, through the official client.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [program, calls] = process.argv.slice(2);
const client = new Client({ name: "official", version: "1" });
await client.connect(new StdioClientTransport({ command: process.execPath, args: [program], stderr: "ignore" }));
for (let call = 0; call < Number(calls); call++) {
  const { content } = await client.callTool({ name: "echo", arguments: { message: `m${call}` } });
  if (content[0].text !== `Echo: m${call}`) process.exit(1);
}
await client.close();
