import { at, isObject, textAt } from "../../core/json.js";
import { show } from "../../core/text.js";
import { inTools } from "../definitions/in-schemas.js";
import type { Directory } from "./criterion.js";
import { described, inViews, oauthOrNothing, overHttps, withoutFrames } from "./shared-criteria.js";

const page = (path: string) => `https://developers.openai.com/plugins/${path}`;
const HINTS = ["readOnlyHint", "destructiveHint", "openWorldHint"];
const STATUS_KEYS = ["openai/toolInvocation/invoking", "openai/toolInvocation/invoked"];
const LONGEST_STATUS = 64;
/** Every view without a domain gets this one. */
const SHARED_ORIGIN = "https://web-sandbox.oaiusercontent.com";

export const CHATGPT_DIRECTORY: Directory = {
  date: "2026-12",
  criteria: [
    {
      requires: "Every tool states `readOnlyHint`, `destructiveHint` and `openWorldHint`.",
      source: page("plugin-guidelines"),
      fix: "Set each of the three to true or false. `wiretrial fuzz --all-tools` suggests values.",
      find: ({ contract }) =>
        inTools(contract, (tool) => {
          const missing = HINTS.filter((hint) => typeof at(tool, "annotations", hint) !== "boolean");
          return missing.length > 0 && { message: `the tool does not state ${missing.join(", ")}` };
        }),
    },
    described(page("plugin-guidelines")),
    {
      requires: `A tool's status texts have at most ${LONGEST_STATUS} characters.`,
      source: page("reference"),
      fix: "Shorten the text.",
      find: ({ contract }) =>
        inTools(contract, (tool) => {
          const key = STATUS_KEYS.find((each) => (textAt(tool, "_meta", each) ?? "").length > LONGEST_STATUS);
          return key !== undefined && { message: `${key} is longer than ${LONGEST_STATUS} characters` };
        }),
    },
    {
      requires: "The server speaks HTTP.",
      source: page("deploy/submission"),
      fix: "The directory lists only remote servers. Check yours over HTTP, with --url.",
      find: ({ transport }) =>
        transport === "stdio" ? [{ subject: "transport", message: "the server was reached over stdio" }] : [],
    },
    overHttps(page("deploy/submission")),
    oauthOrNothing(page("build/auth")),
    {
      requires: "Every view declares a CSP.",
      source: page("deploy/app-review"),
      fix: "List the origins that the view uses under `_meta.ui.csp` of its resource. The lists may be empty.",
      find: (submission) =>
        inViews(
          submission,
          (meta) =>
            ![at(meta, "ui", "csp"), meta["openai/widgetCSP"]].some(isObject) && {
              message: "the view declares no CSP",
            },
        ),
    },
    {
      requires: "Every view has an HTTPS origin of its own as its domain.",
      source: page("reference"),
      fix: "Set `_meta.ui.domain` on the view's resource, such as https://views.example.com. If Claude also shows the view, use the key `openai/widgetDomain`.",
      find: (submission) =>
        inViews(submission, (meta) => {
          const domain = textAt(meta, "openai/widgetDomain") ?? textAt(meta, "ui", "domain");
          if (domain === undefined) return { message: "the view has no domain" };
          const url = URL.parse(domain);
          const isOwn = url?.protocol === "https:" && url.href === `${url.origin}/` && url.origin !== SHARED_ORIGIN;
          return (
            !isOwn && { message: "the view's domain is not an HTTPS origin of its own", evidence: show(domain, 200) }
          );
        }),
    },
    withoutFrames(page("plugin-guidelines")),
  ],
  manual: [
    "Each tool works, and its name, description and hints are accurate. `run` and `fuzz` help with that.",
    "No name or description promotes the tool, and no tool runs operations that are not listed as tools.",
    "Tools ask for, and return, no more data than they need. The server sells no digital goods and shows no advertisements.",
    "It is reachable on the internet, and you can verify its domain and your organisation.",
    "Its issuer has PKCE, can register ChatGPT as a client, and allows ChatGPT's redirect address. No tool needs a key of its own.",
    "You have a privacy policy, a support contact, test cases, and a test account without a second factor.",
    "Views follow the UI guidelines, their CSP allows no more than they use, and no other plugin has their domain.",
  ],
};
