import { program, tests } from "./shared";

export default {
  name: "Everything over HTTP+SSE",
  server: { command: ["node", program, "sse"], url: "http://127.0.0.1:${port}/sse", env: { PORT: "${port}" } },
  tests,
};
