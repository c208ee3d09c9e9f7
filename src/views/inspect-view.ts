// The faults of a view that show without a browser.

import { type DefaultTreeAdapterTypes as Html, parse } from "parse5";
import { show } from "../core/text.js";
import type { Fault } from "../rules/rule.js";
import { allows, type ContentPolicy, type Directive, invalidPartsOf, policyOf } from "./content-policy.js";
import { forbiddenLoad, missingFile } from "./load-faults.js";
import type { ViewResource } from "./view-resource.js";

/** Stands for the origin on which a host serves the view. */
const OWN_ORIGIN = "https://view.invalid";
const SCRIPT_TYPE = /^\s*(|module|(text|application)\/(java|ecma)script)\s*$/i;
/** Browsers follow an `@import` only at the start of a sheet. */
const CSS_IMPORT = /\s*@import\s*(?:url\(\s*)?(?:"([^"]*)"|'([^']*)'|([^\s"');]+))[^;]*;?/giy;

export function inspectView({ html, ui }: ViewResource): Fault[] {
  const elements = elementsOf(parse(html.replace(/^\ufeff/, "")));
  if (isEmpty(elements)) {
    const fix = "Serve the built page. A path to a file that the package lacks is the usual cause.";
    return [{ message: "the view is empty", evidence: `its HTML is ${show(html)}`, fix }];
  }
  const invalid = invalidPartsOf(ui.csp).map(
    (part): Fault => ({
      severity: "warning",
      message: `the view's ${part}`,
      fix: "Give each list of `_meta.ui.csp` only origins, such as https://cdn.example.com or https://*.example.com.",
    }),
  );
  return [...invalid, ...loadFaults(elements, policyOf(ui.csp))];
}

function loadFaults(elements: Html.Element[], policy: ContentPolicy): Fault[] {
  const [href = "/"] = elements.flatMap((each) => (each.tagName === "base" && attribute(each, "href")) || []);
  const base = URL.parse(href, OWN_ORIGIN) ?? new URL(OWN_ORIGIN);
  if (base.origin !== OWN_ORIGIN && !allows(policy["base-uri"], base)) return [forbiddenLoad("base-uri", base.href)];
  return elements.flatMap(loadsOf).flatMap(([directive, address]) => {
    const url = address?.trim() ? URL.parse(address, base.href) : null;
    if (!url || url.protocol === "about:") return [];
    if (url.origin === OWN_ORIGIN) return missingFile(url.pathname, ["script-src", "style-src"].includes(directive));
    return allows(policy[directive], url) ? [] : forbiddenLoad(directive, url.href);
  });
}

/** What a browser is sure to load for an element. A `url()` in a style is left out, since its rule may never apply. */
function loadsOf(element: Html.Element): [Directive, string | undefined][] {
  const value = (name: string) => attribute(element, name);
  switch (element.tagName) {
    case "script":
      return SCRIPT_TYPE.test(value("type") ?? "") && value("nomodule") === undefined
        ? [["script-src", value("src")]]
        : [];
    case "link":
      return /(^|\s)stylesheet(\s|$)/i.test(value("rel") ?? "") ? [["style-src", value("href")]] : [];
    case "style": {
      const imports = textOf(element)
        .replace(/\/\*.*?(\*\/|$)/gs, "")
        .matchAll(CSS_IMPORT);
      return [...imports].map(([, ...addresses]) => ["style-src", addresses.find(Boolean)]);
    }
    case "img":
      return value("srcset") === undefined ? [["img-src", value("src")]] : [];
    case "iframe":
      return value("srcdoc") === undefined ? [["frame-src", value("src")]] : [];
    default:
      return [];
  }
}

/** It has nothing to show, and no script that could make something. */
function isEmpty(elements: Html.Element[]): boolean {
  const body = elements.find(({ tagName }) => tagName === "body");
  if (body && (body.attrs.length > 0 || textOf(body).trim() !== "")) return false;
  return !elements.some((each) => each.tagName === "script" || each.parentNode === body);
}

/** In the order of the document. The content of a `template` or a `noscript` is not among them. */
function elementsOf(document: Html.Document): Html.Element[] {
  const elements: Html.Element[] = [];
  const waiting = document.childNodes.toReversed();
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    if (!("tagName" in node)) continue;
    elements.push(node);
    for (const child of node.childNodes.toReversed()) waiting.push(child);
  }
  return elements;
}

const attribute = ({ attrs }: Html.Element, name: string) => attrs.find((each) => each.name === name)?.value;

const textOf = ({ childNodes }: Html.Element) => childNodes.map((node) => ("value" in node ? node.value : "")).join("");
