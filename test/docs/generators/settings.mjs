import { configSchema, settingsSchema } from "../../../src/config/schema.js";
import { contractRow, scenarioRow } from "../../../src/suite/case-table.js";
import { suiteSchema, TEST_KEYS } from "../../../src/suite/parse-suite.js";
import { keyList, keySection, keysOf, withNested } from "./keys.mjs";
import { fenced, generatedPage, listed, pageLink } from "./markdown.mjs";

/** The hand-written pages that explain each setting. */
const PAGES = {
  server: ["running.md#naming-the-server", "packages.md", "code.md"],
  protocol: ["suites.md#revisions"],
  isolate: ["suites.md#settings"],
  env: ["environments.md#settings"],
  workspace: ["environments.md#templates"],
  requires: ["environments.md#settings"],
  setup: ["environments.md#set-up-and-teardown"],
  teardown: ["environments.md#set-up-and-teardown"],
  backends: ["backends.md"],
  client: ["suites.md#the-servers-questions"],
  failsWhen: ["expectations.md"],
  vars: ["suites.md#variables"],
  timeout: ["suites.md#settings"],
  delay: ["suites.md#settings"],
  rules: ["rules.md"],
  needs: ["check.md#hosts"],
  hosts: ["check.md#hosts", "directories.md"],
  budget: ["tokens.md"],
  secrets: ["running.md#secrets"],
  auth: ["auth.md"],
  callers: ["several-users.md#callers"],
  agent: ["agents.md"],
  limits: ["running.md#limits"],
  $schema: ["init.md"],
  globalSetup: ["environments.md#global-set-up"],
  globalTeardown: ["environments.md#global-set-up"],
};

const EXAMPLE = `name: Calculator
server:
  command: node server.js
timeout: 20s # for every test of this suite
tests:
  - name: adds two numbers
    timeout: 10s # for this test only
    tool: add
    arguments: { a: 1, b: 2 }
    expect:
      data: { sum: 3 }`;

function section(key) {
  const pages = PAGES[key[0]];
  if (!pages) throw new Error(`${key[0]} needs a reference page in PAGES`);
  return keySection(key, `See ${listed(pages.map(pageLink))}.`);
}

const ownKeys = (shape) => keysOf(shape).filter(([key]) => !(key in settingsSchema.shape));

export const settingsPage = () =>
  generatedPage(
    "Settings",
    "the schemas in src/config and src/suite",
    "This page lists every key of `wiretrial.yaml`, of a suite and of a test. For an introduction, see\n[Write tests](../guides/write-tests.md). The keys of steps are in [steps.md](steps.md).",
    fenced("yaml", EXAMPLE),
    "In the names below, `[]` stands for an item of a list, and `NAME` for a key that you choose. A duration needs a unit, as in `500ms`,\n`30s` or `5m`. A key is optional unless it is marked as required. A required key is needed only if you write the map that it is in.",
    "## Which value applies",
    "The config, a suite and a test all take the [shared settings](#shared-settings). The command line overrides a test, a test overrides its\nsuite, and a suite overrides the config. The one exception is a test's own `timeout`, which overrides `--timeout`.",
    "Maps are merged key by key. The lists `secrets`, `hosts`, `requires`, `setup` and `teardown` are joined. Set-up runs from the config to\nthe test, and teardown runs from the test to the config. Any other value is replaced.",
    "In the config and in a suite, top-level keys that start with `x-` are ignored. Any other unknown key is an error.",
    "## Shared settings",
    keysOf(settingsSchema.shape).map(section),
    "## Keys of the config",
    "The config is `wiretrial.yaml`. It takes the shared settings and these keys.",
    ownKeys(configSchema.shape).map(section),
    "## Keys of a suite",
    `A suite takes the shared settings and these keys. See ${pageLink("suites.md")}.`,
    keyList(withNested(ownKeys(suiteSchema.shape))),
    "## Keys of a test",
    `A test takes the shared settings and these keys. See ${pageLink("suites.md#tests")}.`,
    keyList(withNested(ownKeys(TEST_KEYS))),
    "## Rows of a case table",
    `A test can also be a row in the format of one of two other test harnesses. A row takes only the keys that are listed here. See\n${pageLink("suites.md#case-tables")}.`,
    "### Scenario rows",
    keyList(withNested(keysOf(scenarioRow.shape))),
    "### Contract rows",
    keyList(withNested(keysOf(contractRow.shape))),
  );
