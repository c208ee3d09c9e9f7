import { insidePowerShellQuotes } from "./command-line.js";
import { escapeRegExp } from "./text.js";

/** Fewer Base64 characters than this turn up by chance in an image. */
const SHORTEST_BASE64 = 8;

export const insideJson = (text: string) => JSON.stringify(text).slice(1, -1);

/** The escaped forms of a text inside JSON, a URL, a regular expression, shell quotes or HTML. */
export function escapedForms(text: string): string[] {
  const json = insideJson(text);
  const inUrl = new URLSearchParams({ "": text }).toString().slice(1);
  const hex = (each: string) => each.charCodeAt(0).toString(16).padStart(4, "0");
  const ascii = json.replace(/[^ -~]/g, (each) => `\\u${hex(each)}`);
  const forms = [
    text,
    json,
    insideJson(json),
    // The JSON encoders of Python, PHP, Go and .NET escape more than they must.
    ascii,
    ascii.replaceAll("/", "\\/"),
    json.replace(/[<>&]/g, (each) => `\\u${hex(each)}`),
    json.replace(/[<>&'+`]|[^ -~]/g, (each) => `\\u${hex(each).toUpperCase()}`),
    inUrl,
    inUrl.replaceAll("+", "%20"),
    encodeURIComponent(Buffer.from(text).toString()),
    escapeRegExp(text),
    insideJson(escapeRegExp(text)),
    text.replaceAll("'", `'\\''`),
    insidePowerShellQuotes(text),
    text.replaceAll("&", "&amp;"),
    // Its UTF-8 bytes, as they read in a binary file.
    Buffer.from(text).toString("latin1"),
  ];
  return [...new Set(forms)];
}

/**
 * What a text looks like inside longer Base64, as in a Basic header. That depends on how many bytes come before it, so
 * there are three forms. Each leaves out the characters that the text shares with its neighbours.
 */
export function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  const forms = [0, 1, 2].flatMap((before) => {
    const encoded = Buffer.concat([Buffer.alloc(before), bytes]).toString("base64");
    const own = encoded.slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3));
    return own.length < SHORTEST_BASE64 ? [] : [own, own.replaceAll("+", "-").replaceAll("/", "_")];
  });
  return [...new Set(forms)];
}
