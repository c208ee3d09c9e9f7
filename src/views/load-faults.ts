// What is wrong with something that a view loads. The HTML and the browser can both show it, and must say it alike.

import { clip } from "../core/text.js";
import type { Fault } from "../rules/rule.js";
import { DIRECTIVES, type Directive } from "./content-policy.js";

const COMPILATIONS: Record<string, string | undefined> = { eval: "eval", "wasm-eval": "WebAssembly" };

/** `address` is a URL, or a browser's word for what it refused, such as `blob` or `eval`. */
export function forbiddenLoad(directive: string, address: string): Fault {
  const known = DIRECTIVES[directive as Directive] as (typeof DIRECTIVES)[Directive] | undefined;
  const url = URL.parse(address);
  if (known && url && /^(http|ws)s?:$/.test(url.protocol)) {
    return {
      message: `the view loads ${known.what} from ${url.origin}, which its CSP does not allow`,
      evidence: clip(url.origin + url.pathname, 300),
      fix: `Add ${url.origin} to \`_meta.ui.csp.${known.list}\` of the view's resource, not of its tool.`,
    };
  }
  // No list of origins can allow these, and many hosts are more lenient than the specification.
  const source = url?.host ? url.origin : `a ${address.split(":")[0]}: URL`;
  return {
    severity: "warning",
    message: `the view uses ${COMPILATIONS[address] ?? `${source} for ${known?.what ?? directive}`}, which the specification's CSP does not allow`,
    fix: "Make the view work without it, since only some hosts allow it.",
  };
}

/** `path` is a URL on the view's own origin. */
export function missingFile(path: string, isCode: boolean): Fault {
  return {
    severity: isCode ? "error" : "warning",
    message: `the view loads ${clip(path, 200)} from its own origin, where a host serves no files`,
    fix: "Put the file inside the HTML, or load it by a full URL whose origin `_meta.ui.csp` declares.",
  };
}
