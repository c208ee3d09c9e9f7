import { chmodSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { cli, project, repository } from "../harness.mjs";
import { walkThrough } from "./walkthrough.mjs";

const memoryServer = "@modelcontextprotocol/server-memory";
const NPX = `#!/bin/sh
case $1 in
  wiretrial) shift; exec node '${cli}' "$@" ;;
  ${memoryServer}) exec node '${join(repository, "node_modules", memoryServer, "dist/index.js")}' ;;
  *) exit 127 ;;
esac
`;

test.concurrent.for(["docs/coding-agents.md", "docs/guides/write-tests.md", "docs/guides/debug-a-failure.md"])(
  "a reader can follow %s",
  async (page, { expect }) => {
    const folder = project({ "bin/npx": NPX });
    chmodSync(folder.path("bin/npx"), 0o755);
    await walkThrough(page, folder, { env: { PATH: `${folder.path("bin")}:${process.env.PATH}` }, expect });
  },
);
