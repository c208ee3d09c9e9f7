import { program, tests } from "./shared";

export default {
  name: "Everything over Streamable HTTP",
  server: {
    command: ["node", program, "streamableHttp"],
    url: "http://127.0.0.1:${port}/mcp",
    env: { PORT: "${port}" },
  },
  tests,
};
