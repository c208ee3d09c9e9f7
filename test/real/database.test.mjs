import { execFileSync } from "node:child_process";
import { chmodSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { linkedProject } from "../code/in-code.mjs";
import { marked } from "../docs/manual.mjs";
import { walkThrough } from "../docs/walkthrough.mjs";
import { cli } from "../harness.mjs";
import { cache, node22 } from "./parts.mjs";

const page = "docs/guides/database.md";
const [sqliteServer, , sqliteConfig] = marked(page, "file");
const postgresServer = sqliteServer
  .replace('{ DatabaseSync } from "node:sqlite"', 'pg from "pg"')
  .replace(/new DatabaseSync.*/, "new pg.Pool({ connectionString: process.env.DATABASE_URL, allowExitOnIdle: true });")
  .replace("({ id }) =>", "async ({ id }) =>")
  .replace(/\{ changes \} = db.prepare\((.*)\?"\).*/, '{ rowCount: changes } = await db.query($1$$1", [id]);');

/** Postgres must not run as root. Where the tests do, these start it as `nobody`, who needs a way to the data folder. */
const asNobody = (name) => `PATH=\${PATH#*:} exec setpriv --reuid=nobody --regid=nogroup --clear-groups ${name} "$@"`;
const UNPRIVILEGED = {
  initdb: `install -d -o nobody data
    (while chmod o+x . && [ "$PWD" != "$TEST_SCRATCH" ]; do cd ..; case $PWD/ in "$TEST_SCRATCH"/*) ;; *) exit ;; esac; done)
    ${asNobody("initdb")}`,
  postgres: asNobody("postgres"),
};

test("the database guide works on SQLite and Postgres, and its tests notice a wrong row", async () => {
  execFileSync(join(import.meta.dirname, "install-database.sh"));
  const folder = linkedProject({ "server-pg.mjs": postgresServer });
  symlinkSync(join(cache, "pg/node_modules/pg"), folder.path("node_modules/pg"));
  const programs = { npx: `shift; exec node '${cli}' "$@"`, ...(process.getuid() === 0 && UNPRIVILEGED) };
  for (const [name, body] of Object.entries(programs)) {
    folder.write(`bin/${name}`, `#!/bin/sh\n${body}\n`);
    chmodSync(folder.path("bin", name), 0o755);
  }
  const debian = globSync("*/bin/postgres", { cwd: "/usr/lib/postgresql", absolute: true }).map(dirname);
  const env = { PATH: [folder.path("bin"), dirname(node22), process.env.PATH, ...debian].join(":") };
  await walkThrough(page, folder, { env, expect });

  const failuresOf = async (suite) => {
    const { findings } = await folder.report(["run", suite], { env });
    return findings.flatMap(({ differences }) => differences ?? []);
  };
  folder.write("server-pg.mjs", postgresServer.replace("WHERE id =", "WHERE id >="));
  expect(await failuresOf("postgres.mcp.yaml")).toMatchObject([{ actual: [1, 2] }]);
  folder.write("wiretrial.yaml", sqliteConfig);
  folder.write("server.mjs", sqliteServer.replace("WHERE id =", "WHERE id >="));
  expect(await failuresOf("tasks.mcp.yaml")).toMatchObject([{ expected: "open", actual: "done" }]);
});
