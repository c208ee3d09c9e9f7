import { execFileSync } from "node:child_process";
import { devNull } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { marked } from "../docs/manual.mjs";
import { unprinted, walkThrough } from "../docs/walkthrough.mjs";
import { project, repository } from "../harness.mjs";
import { cache } from "./parts.mjs";

const page = "docs/tutorial/first-tests.md";
const workflow = ".github/workflows/mcp.yml";
const env = {
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_update_notifier: "false",
  GIT_CONFIG_GLOBAL: devNull,
  GIT_AUTHOR_NAME: "test",
  GIT_COMMITTER_NAME: "test",
  EMAIL: "test@example.com",
};

test("the tutorial leads from the tarball to a green job, which its bug turns red", async () => {
  const folder = project();
  execFileSync("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder.root], { cwd: repository });
  await walkThrough(page, folder, { env, expect });

  const checkout = project();
  const shell = (line) => checkout.run([line], { program: ["sh", "-c"], env });
  execFileSync("git", ["clone", "--quiet", folder.root, checkout.root]);
  const program = [join(cache, "actionlint/bin/actionlint")];
  expect(await checkout.run([workflow], { program })).toEqual({ code: 0, stdout: "", stderr: "" });
  const commands = parse(checkout.read(workflow)).jobs.test.steps.flatMap(({ run }) => run ?? []);
  const job = await shell(commands.join(" && "));
  expect(job).toMatchObject({ code: 0 });
  expect(unprinted(marked(page, "job")[0], job.stdout, checkout), job.stdout).toEqual([]);

  checkout.write("server.mjs", marked(page, "file")[0]);
  expect(await shell(commands.at(-1))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("::error file=stock.mcp.yaml,line=6"),
  });
});
