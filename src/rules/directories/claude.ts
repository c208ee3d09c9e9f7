import { createHash } from "node:crypto";
import { at, type JsonObject, listAt, textAt } from "../../core/json.js";
import { count, show } from "../../core/text.js";
import { isReadOnly, nameOfItem } from "../../protocol/contract.js";
import { subschemasOf } from "../../protocol/schema-walk.js";
import { inTools } from "../definitions/in-schemas.js";
import type { Directory } from "./criterion.js";
import { described, inViews, oauthOrNothing, overHttps, withoutFrames } from "./shared-criteria.js";

const page = (path: string) => `https://claude.com/docs/connectors/building/${path}`;
const LONGEST_NAME = 64;
const VIEW_DOMAIN = /^[0-9a-f]{32}\.claudemcpcontent\.com$/;

const viewDomainFor = (url: URL) =>
  `${createHash("sha256").update(url.href).digest("hex").slice(0, 32)}.claudemcpcontent.com`;

/** The HTTP methods that one argument offers, if some of them read and some write. */
function mixedMethodsOf(tool: JsonObject): string[] | undefined {
  const offers = subschemasOf(tool.inputSchema).map(({ schema }) => {
    const constants = ["anyOf", "oneOf"].flatMap((key) => listAt(schema, key).map((each) => at(each, "const")));
    return [...listAt(schema, "enum"), ...constants].filter((value) => typeof value === "string");
  });
  // `get` and `delete` alone are as likely to be the names of actions.
  return offers.find(
    (values) =>
      values.every((value) => /^(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE)$/i.test(value)) &&
      values.some((value) => /^(GET|HEAD|OPTIONS)$/i.test(value)) &&
      values.some((value) => /^(POST|PUT|PATCH)$/i.test(value) || value === "DELETE"),
  );
}

export const CLAUDE_DIRECTORY: Directory = {
  date: "2026-12",
  criteria: [
    {
      requires: "Every tool has a title.",
      source: page("review-criteria"),
      fix: "Give the tool a `title` for people to read.",
      find: ({ contract }) =>
        inTools(
          contract,
          (tool) =>
            ![textAt(tool, "title"), textAt(tool, "annotations", "title")].some((title) => title?.trim()) && {
              message: "the tool has no title",
            },
        ),
    },
    {
      requires: "Every tool has `readOnlyHint: true`, or states `destructiveHint`.",
      source: page("review-criteria"),
      fix: "Set `readOnlyHint: true` if the tool only reads, and `destructiveHint: true` if it changes or deletes data. `wiretrial fuzz --all-tools` suggests values.",
      find: ({ contract }) =>
        inTools(
          contract,
          (tool) =>
            !isReadOnly(tool) &&
            typeof at(tool, "annotations", "destructiveHint") !== "boolean" && {
              message: "the tool is not marked read-only, and does not say whether it is destructive",
            },
        ),
    },
    {
      requires: `A tool's name has at most ${LONGEST_NAME} characters.`,
      source: page("review-criteria"),
      fix: "Shorten the name.",
      find: ({ contract }) =>
        inTools(contract, (tool) => {
          const { length } = nameOfItem(tool);
          const message = `the name is longer than ${LONGEST_NAME} characters`;
          return length > LONGEST_NAME && { message, evidence: `it has ${count(length, "character")}` };
        }),
    },
    described(page("review-criteria")),
    {
      requires: "No tool takes both HTTP methods that read and methods that write.",
      source: page("review-criteria"),
      fix: "Split it into a read-only tool, and one or more tools that write.",
      find: ({ contract }) =>
        inTools(contract, (tool) => {
          const methods = mixedMethodsOf(tool);
          return methods && { message: "one tool both reads and writes", evidence: `it takes ${methods.join(", ")}` };
        }),
    },
    overHttps(page("submission")),
    oauthOrNothing(page("submission")),
    {
      requires: "A view has no `ui.domain`, or the one that Claude derives from the server's address.",
      source: page("mcp-apps/troubleshooting"),
      fix: "Leave `ui.domain` out, and give ChatGPT its domain under `openai/widgetDomain`. Or use the first 32 hex digits of the SHA-256 of the server's URL, followed by `.claudemcpcontent.com`.",
      find: (submission) =>
        inViews(submission, (meta) => {
          const domain = at(meta, "ui", "domain");
          const wanted = submission.publicUrl && viewDomainFor(submission.publicUrl);
          if (domain === undefined || (wanted ? domain === wanted : VIEW_DOMAIN.test(`${domain}`))) return false;
          const evidence = `it is ${show(domain, 200)}${wanted ? `, and this address needs ${wanted}` : ""}`;
          return { message: "Claude refuses the view's ui.domain", evidence };
        }),
    },
    withoutFrames(page("mcp-apps/design-guidelines")),
  ],
  manual: [
    "Each tool works, and its description and hints are accurate. `run` and `fuzz` help with that.",
    "No description tells the model how to behave, and a tool that takes free queries names its API.",
    "The server calls only APIs that are yours, or that you may pass on, and asks for no more data than it needs.",
    "It is reachable on the internet. A stdio server is submitted as an .mcpb bundle.",
    "Its issuer has PKCE, can register Claude as a client, and allows Claude's redirect address. No tool needs a key of its own.",
    "You have public documentation, a privacy policy, a support contact and a test account.",
    "Views follow the design guidelines, and you have screenshots of them.",
  ],
};
