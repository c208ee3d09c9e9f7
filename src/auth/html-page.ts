import type { Answer } from "./http-responses.js";

/** Only `html` creates one, so a plain string is never mistaken for markup. */
class Markup {
  constructor(readonly source: string) {}
}

type Part = string | Markup | Part[];

function sourceOf(part: Part): string {
  if (Array.isArray(part)) return part.map(sourceOf).join("");
  return part instanceof Markup ? part.source : part.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** A template tag that escapes every string. */
export function html(template: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({ raw: template }, ...parts.map(sourceOf)));
}

export function page(
  status: number,
  title: string,
  content: Markup,
  footer = "This page is served by wiretrial, for tests only.",
): Answer {
  const { source } = html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  body { max-width: 30rem; margin: 3rem auto; padding: 0 1rem; overflow-wrap: anywhere }
  h1 { font-size: 1.4rem }
  dt, label { font-weight: 600 }
  dt, form, footer { margin-top: 1rem }
  dd { margin: 0; font-family: ui-monospace, monospace }
  input, button { font: inherit; font-weight: normal; padding: .4rem .8rem }
  input { display: block; box-sizing: border-box; width: 100%; margin: .25rem 0 1rem }
  footer { font-size: .85rem; opacity: .75 }
</style>
<main>
<h1>${title}</h1>
${content}
</main>
<footer>${footer}</footer>
</html>`;
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
  };
  return { status, headers, body: source };
}
