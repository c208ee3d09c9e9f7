import { answers } from "../../../src/steps/answer-script.js";
import { unlisted } from "../../../src/steps/check-listed.js";
import { STEP_KINDS } from "../../../src/steps/kinds/all.js";
import { ASK_KEYS, COMMON_STEP_KEYS } from "../../../src/steps/parse-step.js";
import { isCancellable } from "../../../src/steps/step.js";
import { COPY_KEYS } from "../../../src/steps/step-copies.js";
import { keyList, keySection, keysOf, nestedKeys, partsOf, typeOf, withNested } from "./keys.mjs";
import { code, fenced, generatedPage, listed, pageLink } from "./markdown.mjs";

/** The steps by topic. Each has its hand-written page and an example, which schema-pages.test.mjs runs. */
const TOPICS = {
  "Steps that talk to the server": {
    tool: ["suites.md#steps", "- tool: add\n  arguments: { a: 1, b: 2 }\n  expect:\n    data: { sum: 3 }"],
    resource: ["suites.md#steps", "- resource: note://one\n  expect:\n    data: { number: 1 }"],
    prompt: ["suites.md#steps", "- prompt: hello\n  arguments: { to: Ada }\n  expect:\n    text: { $contains: Ada }"],
    list: ["suites.md#steps", "- list: tools\n  expect:\n    data: { $includes: { name: add } }"],
    complete: [
      "suites.md#steps",
      "- complete: { prompt: hello, argument: to, value: A }\n  expect:\n    data: { values: [Ada] }",
    ],
    request: ["suites.md#steps", "- request: tools/list\n  params: {}"],
    notify: [
      "suites.md#messages-that-are-not-requests",
      "- notify: notifications/cancelled\n  params: { requestId: 999 }",
    ],
    raw: ["suites.md#messages-that-are-not-requests", '- raw: "{ not json"\n  expect:\n    error: { code: -32700 }'],
    subscribe: ["suites.md#steps", "- subscribe: note://one"],
    unsubscribe: ["suites.md#steps", "- subscribe: note://one\n- unsubscribe: note://one"],
    wait: [
      "suites.md#expecting-no-notification",
      "- tool: notify\n  arguments: { messages: [done] }\n- wait: notifications/message\n  expect:\n    data: { level: info }",
    ],
    ask: ["agents.md", '- ask: What is 1 plus 2?\n  expect:\n    calls: [{ tool: add }]\n    text: { $contains: "3" }'],
  },
  "Steps that control the test": {
    parallel: [
      "suites.md#steps",
      "- parallel:\n    - { tool: add, arguments: { a: 1, b: 2 } }\n    - { tool: add, arguments: { a: 3, b: 4 } }\n  expect:\n    data: [{ sum: 3 }, { sum: 7 }]",
    ],
    sleep: ["suites.md#steps", "- sleep: 100ms"],
    restart: ["suites.md#steps", "- tool: count\n- restart: true\n- tool: count\n  expect:\n    data: { count: 1 }"],
  },
  "Steps for the server's environment": {
    run: ["environments.md#commands", "- run: node --version\n  expect:\n    text: { $matches: ^v }"],
    shell: ["environments.md#commands", '- shell: mkdir "$workspace/data"'],
    start: ["environments.md#commands", '- start: node ${root}/api.js ${port.api}\n  ready: { port: "${port.api}" }'],
    file: [
      "environments.md#steps",
      "- file: settings.json\n  write: { debug: true }\n- file: settings.json\n  expect:\n    data: { debug: true }",
    ],
    log: [
      "environments.md#logs",
      '- tool: log\n  arguments: { stderr: "INFO indexed 3 files" }\n- log: stderr\n  expect:\n    data: { errors: 0 }',
    ],
    backend: [
      "backends.md",
      '- tool: fetch\n  arguments: { url: "${backend.api}/orders" }\n- backend: api\n  expect:\n    data: [{ method: GET, path: /orders }]',
    ],
  },
};

/** The keys that only some steps take. They are described once, and each such step links to them. */
const OPTIONAL = { as: COMMON_STEP_KEYS.as, cancelAfter: COMMON_STEP_KEYS.cancelAfter, answer: answers, unlisted };

const KEY_PAGES = {
  expect: "expectations.md",
  capture: "expectations.md#captures",
  as: "several-users.md#callers",
  repeat: "suites.md#repeating-a-step",
  each: "suites.md#repeating-a-step",
  cancelAfter: "suites.md#cancelling-a-request",
  answer: "suites.md#the-servers-questions",
  unlisted: "expectations.md#errors",
};

function stepSection(name, [page, example]) {
  const kind = STEP_KINDS.find(({ key }) => key === name);
  const shape = { ...kind.shape, ...(name === "ask" && { expect: ASK_KEYS.expect }) };
  const isShared = (key) => key in OPTIONAL && shape[key] === OPTIONAL[key];
  const keys = keysOf(shape);
  const [, schema] = keys.find(([key]) => key === name);
  const others = keys.filter(([key]) => key !== name && !isShared(key));
  const shared = [kind.uses && "as", isCancellable(kind) && "cancelAfter", ...Object.keys(shape).filter(isShared)];
  const links = shared.filter(Boolean).map((key) => `[${code(key)}](#${key.toLowerCase()})`);
  return [
    `### ${name}`,
    `${partsOf(name, schema).text} See ${pageLink(page)}.`,
    fenced("yaml steps", example),
    [
      `Type of ${code(name)}: ${typeOf(schema)}.`,
      kind.timeout && `The default \`timeout\` is ${kind.timeout}.`,
      links.length > 0 && `The step also takes ${listed(links)}.`,
      name === "ask" && "It does not take `poll`.",
    ]
      .filter(Boolean)
      .join(" "),
    keyList([...nestedKeys(name, schema), ...withNested(others)]),
  ];
}

const sharedSection = (key) => keySection(key, `See ${pageLink(KEY_PAGES[key[0]] ?? "suites.md#steps")}.`);

export function stepsPage() {
  const known = Object.values(TOPICS).flatMap(Object.keys);
  const missing = STEP_KINDS.find(({ key }) => !known.includes(key));
  if (missing) throw new Error(`the step ${missing.key} needs a page and an example in TOPICS`);
  const common = keysOf({ ...COMMON_STEP_KEYS, ...COPY_KEYS }).filter(([key]) => !(key in OPTIONAL));
  return generatedPage(
    "Steps",
    "the schemas in src/steps",
    "This page lists every kind of step and its keys. For an introduction, see [Write tests](../guides/write-tests.md).",
    "A step goes in a test's `steps`, or in `setup` or `teardown`. One key says what the step does:",
    Object.entries(TOPICS)
      .map(([title, steps]) => `- ${title}: ${listed(Object.keys(steps).map((key) => `[${code(key)}](#${key})`))}.`)
      .join("\n"),
    "## The result of a step",
    "Every step has three results, which [`expect`](#expect) can check and [`capture`](#capture) can save. For a tool, a resource or a prompt:",
    "- `result` is the reply as the server sent it.\n- `text` is the reply's text blocks, joined by newlines.\n- `data` is the reply's `structuredContent`, or else its first text block that is JSON.",
    "For a JSON-RPC error, `result` is the error, `text` is its message, and `data` is its data.",
    Object.entries(TOPICS).map(([title, steps]) => [
      `## ${title}`,
      Object.entries(steps).map(([name, about]) => stepSection(name, about)),
    ]),
    "## Keys of every step",
    common.map(sharedSection),
    "## Keys of some steps",
    "Each step above says which of these keys it takes. In the names, `[]` stands for an item of a list.",
    keysOf(OPTIONAL).map(sharedSection),
  );
}
