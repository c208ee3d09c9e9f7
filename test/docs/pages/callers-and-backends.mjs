import { parse } from "yaml";
import { fixturePath } from "../../harness.mjs";
import { marked, textOf } from "../manual.mjs";
import { serving } from "../project-parts.mjs";

const HERE = "docs/pages/callers-and-backends.mjs";
const blockOf = (guide) => (mark) => marked(`docs/guides/${guide}.md`, mark)[0];
const GUIDES = ["authorization", "deployed-server", "https-api", "load", "tenants"];
const [authorization, deployed, api, load, tenants] = GUIDES.map(blockOf);
const oauthServer = textOf("examples/oauth/server.mjs");

export const runBy = {
  "docs/guides/authorization.md": { "yaml config": HERE, "yaml suite": HERE, "yaml key": HERE },
  "docs/guides/deployed-server.md": {
    "yaml config": HERE,
    "yaml suite": HERE,
    "sh login": "auth/login.e2e.mjs",
    "yaml client": "auth/login.e2e.mjs",
  },
  "docs/guides/https-api.md": {
    "python rates": "real/https-api.test.mjs",
    "yaml config": "real/https-api.test.mjs",
    "yaml stubbed": HERE,
    "yaml failures": HERE,
    "yaml recorded": "real/https-api.test.mjs",
    "sh record": "real/https-api.test.mjs",
  },
  "docs/guides/load.md": {
    "yaml suite": "load/guide.e2e.mjs",
    "sh first": "load/guide.e2e.mjs",
    "text figures": "load/guide.e2e.mjs",
    "text leak": "load/guide.e2e.mjs",
  },
  "docs/guides/tenants.md": { "yaml config": HERE, "yaml suite": HERE, "yaml oauth": HERE },
  "docs/reference/auth.md": {
    "yaml auth": "auth/sign-in.e2e.mjs",
    "yaml steps": "auth/sign-in.e2e.mjs",
    "js keys": "auth/assert-auth.e2e.mjs",
  },
  "docs/reference/backends.md": { "yaml recorded": "backends/recording.e2e.mjs" },
  "docs/reference/load.md": { "yaml crowd": "load/load.e2e.mjs" },
  "docs/reference/oauth.md": { "js script": ["auth/variants.test.mjs", 3], "ts playwright": "real/browser.test.mjs" },
  "docs/reference/several-users.md": {
    "yaml callers": "real/several-users.test.mjs",
    "yaml recipe": ["real/several-users.test.mjs", 5],
  },
};

export const projects = {
  "docs/guides/authorization.md": {
    files: {
      "wiretrial.yaml": authorization("config"),
      "scopes.mcp.yaml": authorization("suite"),
      "server.js": oauthServer,
      "careless.js": oauthServer.replace(/ +expectedResource: .*\n/, ""),
      "careless.yaml": authorization("config").replace("server.js", "careless.js"),
      "key/wiretrial.yaml": authorization("key"),
      "key/server.js": serving("team-notes.mjs"),
    },
    before: ["rm a.mcp.yaml"],
    after: [
      "wiretrial auth --config careless.yaml",
      "cd key && API_KEY=key-of-acme-4711 TENANT_TOKENS=acme=key-of-acme-4711 wiretrial auth",
    ],
    fails: ["careless"],
  },
  "docs/guides/deployed-server.md": {
    files: { "wiretrial.yaml": deployed("config"), "notes.mcp.yaml": deployed("suite") },
    before: ["rm a.mcp.yaml"],
    // The teardown must also run after a failure.
    after: ["sed s/includes/each/ notes.mcp.yaml > wrong.mcp.yaml && wiretrial run wrong.mcp.yaml; test $? = 1"],
    fill: (line) => (line.includes("wiretrial") ? `node '${fixturePath("while-deployed.mjs")}' '${line}'` : line),
  },
  "docs/guides/https-api.md": {
    files: {
      "wiretrial.yaml": api("config").replace(/command: .* # or:/, "command:"),
      "server.js": serving("backends/get-rate.mjs"),
      "rates.mcp.yaml": api("stubbed"),
      "failures.mcp.yaml": api("failures"),
    },
    after: ["sed s/v1/v2/ rates.mcp.yaml > moved && mv moved rates.mcp.yaml && wiretrial run rates.mcp.yaml"],
    fails: ["moved"],
  },
  "docs/guides/load.md": {
    files: { "a.mcp.yaml": load("suite"), "server.js": serving("team-notes.mjs") },
    // A second is enough, and no server answers 20 clients within a millisecond.
    fill: (line) =>
      line
        .replace("1m --max-p95 200ms", "1s --max-p95 1ms --rule memory-leak=off --rule handle-leak=off")
        .replace("--rate 50", "--rate 3 --duration 1s"),
    fails: ["--max-p95", "--replicas"],
    after: ["grep -rq latency-threshold .wiretrial/runs && grep -rq replica-state .wiretrial/runs"],
  },
  "docs/guides/tenants.md": {
    files: {
      "wiretrial.yaml": tenants("config"),
      "tenants.mcp.yaml": tenants("suite"),
      "server.js": serving("team-notes.mjs"),
      "oauth/wiretrial.yaml": tenants("oauth"),
      "oauth/server.js": oauthServer,
      "oauth/suite.json": { tests: parse(tenants("suite")).tests.slice(0, 1) },
    },
    before: ["rm a.mcp.yaml"],
    after: [
      "BUG=foreign-read wiretrial run --grep read",
      "BUG=foreign-list wiretrial run --grep read",
      "BUG=foreign-delete wiretrial run --grep delete",
      "BUG=shared-tenant wiretrial run --grep cross",
      "cd oauth && mv suite.json a.mcp.json && wiretrial run",
    ],
    fails: ["BUG="],
  },
};
