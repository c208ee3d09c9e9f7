// The content security policy that the MCP Apps specification has a host build from a view's `_meta.ui.csp`.

import { at, isObject, type Json, listAt } from "../core/json.js";
import { show } from "../core/text.js";

const DOMAIN_LISTS = ["resourceDomains", "connectDomains", "frameDomains", "baseUriDomains"] as const;

type DomainList = (typeof DOMAIN_LISTS)[number];

/** What each directive governs, and the list in which a server declares the origins for it. */
export const DIRECTIVES = {
  "script-src": { what: "a script", list: "resourceDomains" },
  "style-src": { what: "a style sheet", list: "resourceDomains" },
  "img-src": { what: "an image", list: "resourceDomains" },
  "font-src": { what: "a font", list: "resourceDomains" },
  "media-src": { what: "audio or video", list: "resourceDomains" },
  "connect-src": { what: "data", list: "connectDomains" },
  "frame-src": { what: "a frame", list: "frameDomains" },
  "base-uri": { what: "its base URL", list: "baseUriDomains" },
} as const satisfies Record<string, { what: string; list: DomainList }>;

export type Directive = keyof typeof DIRECTIVES;

/** The sources of each directive. An empty list allows nothing. */
export type ContentPolicy = Record<Directive, string[]>;

const SCHEME_SOURCE = /^[a-z][a-z\d+.-]*:$/i;
const HOST_SOURCE =
  /^(?:([a-z][a-z\d+.-]*:)\/\/)?(\*|(?:\*\.)?[a-z\d-]+(?:\.[a-z\d-]+)*\.?)(?::(\d+|\*))?(\/[!-~]*)?$/i;

/** Anything else is ignored by browsers, or would add keywords and directives to the header. */
const isSource = (entry: Json): entry is string =>
  typeof entry === "string" && !/[;,']/.test(entry) && (SCHEME_SOURCE.test(entry) || HOST_SOURCE.test(entry));

export function policyOf(csp: Json | undefined): ContentPolicy {
  const declared = (list: DomainList) => listAt(csp, list).filter(isSource);
  const own = ["'self'", ...declared("resourceDomains")];
  const bases = declared("baseUriDomains");
  const wasm = at(csp, "wasmUnsafeEval") === true ? ["'wasm-unsafe-eval'"] : [];
  return {
    // 'report-sample' allows nothing. It has a violation quote the code.
    "script-src": [...own, "'unsafe-inline'", ...wasm, "'report-sample'"],
    "style-src": [...own, "'unsafe-inline'"],
    "img-src": [...own, "data:"],
    "font-src": isObject(csp) ? own : [],
    "media-src": [...own, "data:"],
    "connect-src": isObject(csp) ? ["'self'", ...declared("connectDomains")] : [],
    "frame-src": declared("frameDomains"),
    "base-uri": bases.length > 0 ? bases : ["'self'"],
  };
}

export function headerOf(policy: ContentPolicy): string {
  const directives = Object.entries(policy).map(([name, sources]) => `${name} ${sources.join(" ") || "'none'"}`);
  return ["default-src 'none'", "object-src 'none'", ...directives].join("; ");
}

/** The parts of a declared `csp` that `policyOf` has to leave out, each as a sentence. */
export function invalidPartsOf(csp: Json | undefined): string[] {
  if (csp === undefined || csp === null) return [];
  if (!isObject(csp)) return [`csp is ${show(csp)}, and not an object`];
  return DOMAIN_LISTS.flatMap((list) => {
    const entries = csp[list] ?? [];
    if (!Array.isArray(entries)) return `csp.${list} is ${show(entries)}, and not a list`;
    return entries.flatMap((entry) =>
      isSource(entry) ? [] : `csp.${list} has ${show(entry)}, which is not an origin`,
    );
  });
}

/** Whether some source allows a URL outside the view's own origin, by the matching rules of CSP level 3. */
export function allows(sources: string[], url: URL): boolean {
  return sources.some((source) => {
    if (SCHEME_SOURCE.test(source)) return schemeMatches(source, url);
    const [, scheme = "http:", host, port, path = "/"] = HOST_SOURCE.exec(source) ?? [];
    if (!host || !schemeMatches(scheme, url)) return false;
    if (source === "*") return true;
    const name = host.toLowerCase();
    const usualPorts = url.protocol === "https:" ? ["443", ...(scheme === "http:" ? ["80"] : [])] : ["80"];
    const [wanted, actual] = [path.replace(/[?#].*/, ""), url.pathname];
    return (
      (name.startsWith("*") ? url.hostname.endsWith(name.slice(1)) : url.hostname === name) &&
      (port === "*" || (url.port ? port === url.port : port === undefined || usualPorts.includes(port))) &&
      (wanted.endsWith("/") ? actual.startsWith(wanted) : actual === wanted)
    );
  });
}

function schemeMatches(scheme: string, { protocol }: URL): boolean {
  return protocol === scheme.toLowerCase() || (protocol === "https:" && scheme.toLowerCase() === "http:");
}
